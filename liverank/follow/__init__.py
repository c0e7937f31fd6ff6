"""Following a JSON topic that someone else owns. docs/pipelines.md describes it."""
