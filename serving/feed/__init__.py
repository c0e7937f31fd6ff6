"""The change feed: a compacted topic that is kept equal to the served ranks. docs/pipelines.md describes it.

It compares two states and replays no history: what is served (`served`) and what the topic holds (`topic`). Whatever
happened to either, writing their difference (`difference`) makes them agree again.
"""
