"""Builds the indexes of suggestions, on a shuffle of their own, so that no run of ranks waits for one."""
