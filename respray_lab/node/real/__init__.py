"""What a node of the real tier adds."""
