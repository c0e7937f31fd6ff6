"""The files that users bring and take away. docs/files.md states the rules.

A text file passes through `source` (bytes), `separator` and `dialect` (fields), `header` (where rows start) and
`table` (batches of chosen columns). `edges` and `seeds` choose the columns, and `values` checks what is in them.
"""
