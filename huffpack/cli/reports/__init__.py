"""The commands that print a report."""
