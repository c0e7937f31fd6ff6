"""Backups: a graph with all that its users stored, in one file that any cluster can take."""
