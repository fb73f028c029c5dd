"""What a kubelet does but run containers: its credentials, its node, and its pods' status."""
