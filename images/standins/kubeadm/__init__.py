"""What kubeadm does to a node and to the cluster."""
