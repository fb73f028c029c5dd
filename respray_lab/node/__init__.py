"""What runs on a node, under the Python of its own system."""
