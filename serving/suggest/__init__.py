"""Answers with suggestions from both layers, reading only Redis."""
