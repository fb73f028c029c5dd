"""What runs in more than one kind of container."""
