"""Stand-ins for the programs that kubespray downloads. See docs/simulation.md."""
