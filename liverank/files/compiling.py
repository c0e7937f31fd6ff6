"""Takes a small file through the readers' kernels, so that they are compiled ahead of their first use."""

from pathlib import Path
from tempfile import TemporaryDirectory

from liverank.files.inputs import Inputs, Options
from liverank.files.table import HEAD_BYTES


def compile_readers() -> None:
    long_name = "a" * 1_000
    with TemporaryDirectory(prefix="liverank-") as folder:
        path = Path(folder) / "links.csv"
        path.write_text("source,target\n" + f"{long_name},b\n" * (5 + HEAD_BYTES // len(long_name)))
        list(Inputs([path], Options(profile="site")).links())
