"""Fills the volume from which the gateway serves real programs and images."""
