"""Answers from the speed layer's sketches, merged from all partitions as they are read."""
