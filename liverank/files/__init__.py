"""The files that users bring and take away. docs/files.md states the rules.

`folders` gives a folder's files, and `workbook` a workbook's sheets as text. `inputs` sends each to the reader that its
content calls for: `edges`, `screaming_frog`, `web_graph`, `event_lines`, `archive` and then `crawl`, `access_log` or
`query_log`.

A table passes through `source` (bytes), `separator` and `dialect` (fields), `header` (where rows start) and `table`
(batches of chosen columns, most of them by way of `scan`). Its reader gets `cells`, and checks and converts each
distinct value once. Under a profile, its links wait in a `survey` until all are known.
"""
