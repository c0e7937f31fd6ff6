"""What the fork server imports. Nothing here may start a thread, as polars does, or read a setting."""

import gc
import importlib

for name in (
    *("liverank_cli.main", "liverank_cli.running", "liverank_cli.compiling", "liverank_cli.crawl_worker"),
    *("stream.faust_app", "batch.worker", "serving.server", "liverank.follow.worker"),
):
    importlib.import_module(name)
gc.freeze()  # or each child's collector would copy the pages that it searches
