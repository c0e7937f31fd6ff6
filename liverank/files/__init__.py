"""The files that users bring and take away. docs/files.md states the rules.

A text file passes through `source` (bytes), `dialect` (rows and fields), `header` (where the data starts) and `table`
(batches of chosen columns). `edges` and `seeds` say which columns they want, and `values` checks what is in them.
"""
