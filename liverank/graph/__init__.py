"""Graph numerics: one shard, and the drivers that compute on it. docs/model.md has the mathematics."""
