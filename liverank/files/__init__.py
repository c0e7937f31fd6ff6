"""The files that users bring and take away. docs/files.md states the rules.

`inputs` sends each file to the reader that `formats` picks: `edges`, `captures` and then `crawl`, `access_log` or
`query_log`.

An edge list passes through `source` (bytes), `separator` and `dialect` (fields), `header` (where rows start) and
`table` (batches of chosen columns). `edges` and `seeds` choose the columns, and `values` checks what is in them.
"""
