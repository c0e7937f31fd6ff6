"""What a fetched page means for the graph. The crawler and the readers of web archives both decide here.

`extraction` finds a response's links, `versions` says what a series of responses leaves known of a URL, and `profiles`
says which of the links count.
"""
