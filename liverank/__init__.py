"""PageRank that is always current: the library under the speed, batch and serving layers."""
