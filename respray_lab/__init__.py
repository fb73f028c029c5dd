"""The programs that run inside a lab, in one folder for each place where they run."""
