"""Stand-ins for the real tier, where no package has the tool. They drive the real containerd."""
