"""Measurements, run by hand on a quiet machine. docs/performance.md has the commands and the results."""
