import gzip
import io
import sys
from pathlib import Path

import cramjam
import pytest

from liverank.errors import InputError
from liverank.files import frame_table
from tests.files.reading import read_links
from tests.files.writing import as_parquet

TEXT = "source,target\nä,b\nb,c\n"
LINKS = [("ä", "b"), ("b", "c")]


def zstd(text: str) -> bytes:
    return bytes(cramjam.zstd.compress(text.encode()))


CONTAINERS = {
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16-le": TEXT.encode("utf-16"),
    "utf-16-be": ("\ufeff" + TEXT).encode("utf-16-be"),
    "gzip": gzip.compress(TEXT.encode()),
    "gzip members": gzip.compress(TEXT[:16].encode()) + gzip.compress(TEXT[16:].encode()),
    "gzip utf-16": gzip.compress(TEXT.encode("utf-16")),
    "zstd": zstd(TEXT),
    "zstd frames": zstd(TEXT[:16]) + zstd(TEXT[16:]),
    "parquet": as_parquet(To=["b", "c"], From=["ä", "b"]),
    "gzip parquet": gzip.compress(as_parquet(x=["ä", "b"], y=["b", "c"])),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_containers_are_recognised_by_content(read, kind):
    assert read(CONTAINERS[kind]) == LINKS


@pytest.mark.parametrize("kind", CONTAINERS)
def test_standard_input(monkeypatch, kind):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CONTAINERS[kind])))
    assert read_links(Path("-")) == LINKS
    assert not sys.stdin.closed


@pytest.mark.parametrize("kind", ["gzip", "zstd", "parquet", "utf-16-le"])
def test_a_cut_off_file_is_refused(read, kind):
    with pytest.raises(InputError, match=r"input: .*(compress|Parquet|UTF-16)"):
        read(CONTAINERS[kind][:-5])


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        read_links(tmp_path / "absent")
    with pytest.raises(InputError, match="is a folder"):
        read_links(tmp_path)


def test_parquet_integers_are_exact(read):
    content = as_parquet(src=[9007199254740993, 2], dst=[-1, 3], weight=[0.1 + 0.2, None])
    assert read(content) == [("9007199254740993", "-1", 0.1 + 0.2), ("2", "3", 1)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"source": [1.5], "target": [2.0]}, "'source' holds Float64"),
        ({"source": [1.0], "target": [2.0**53]}, "'target' holds Float64"),
        ({"source": [b"a", b"b", b"\xff"], "target": ["b", "c", "d"]}, "row 3 is not valid UTF-8"),
        ({"source": ["a", "b", None], "target": ["b", "c", "d"]}, "row 3 has an empty source"),
        ({"source": ["a"], "target": ["b"], "weight": [float("nan")]}, "row 1 has the weight 'NaN'"),
        ({"source": ["a"]}, "--source and --target"),
    ],
)
def test_bad_parquet_is_refused(read, monkeypatch, columns, message):
    monkeypatch.setattr(frame_table, "BATCH_ROWS", 2)
    with pytest.raises(InputError, match=message):
        read(as_parquet(**columns))
