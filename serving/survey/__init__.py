"""Answers from the last survey. They need only Redis."""
