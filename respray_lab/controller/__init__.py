"""What runs on the controller, under the Python of a toolchain, beside Ansible."""
