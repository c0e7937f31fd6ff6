"""Parquet as other programs write it, and their folders of part files."""

import gzip
import json
from base64 import b64decode, b64encode

import polars as pl
import pytest

from liverank.errors import InputError
from tests.files.reading import read_links
from tests.files.writing import as_parquet

SOURCES, TARGETS = ["1", "2", "3"], ["2", "3", "1"]
LINKS = list(zip(SOURCES, TARGETS, strict=True))


def index(name):
    return {"pandas": json.dumps({"index_columns": [name]})}


SAME = {
    "dictionary": {"source": pl.Series(SOURCES, dtype=pl.Categorical), "target": pl.Series(TARGETS).cast(pl.Binary)},
    "whole floats and an empty row": {"source": [1, None, 2, 3], "target": [2.0, None, 3.0, 1.0]},
    "far dates": {"source": SOURCES, "target": TARGETS, "until": pl.Series([2**62] * 3).cast(pl.Datetime)},
    "header as a row": {"_c0": ["To", *TARGETS], "_c1": ["From", *SOURCES]},
    "unnamed index": {
        "a": SOURCES,
        "b": TARGETS,
        "__index_level_0__": [5, 9, 2],
        "metadata": index("__index_level_0__"),
    },
    "named index": {"cited": TARGETS, "citing": SOURCES, "metadata": index("citing")},
}


@pytest.mark.parametrize("kind", SAME)
def test_the_same_links(read, kind):
    assert read(as_parquet(**SAME[kind])) == LINKS


def test_binary_columns_tell_the_kind_of_table(write):
    assert read_links(write(as_parquet(source=[b"a"], target=[b"b"], type=[b"Mutual"]))) == [("a", "b"), ("b", "a")]
    export = as_parquet(
        Type=[b"Hyperlink", b"Image"], Source=[b"http://s/"] * 2, Destination=[b"http://s/a", b"http://s/i"]
    )
    assert read_links(write(export)) == [("http://s/", "http://s/a")]


def test_a_time_zone_that_is_an_offset(write, monkeypatch):
    monkeypatch.delenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", raising=False)
    # Polars cannot write such a zone, so one of the same length is exchanged for it.
    content = as_parquet(source=SOURCES, target=TARGETS, at=pl.Series([1, 2, 3]).cast(pl.Datetime("us", "Israel")))
    schema = pl.read_parquet_metadata(write(content))["ARROW:schema"].encode()
    changed = content.replace(schema, b64encode(b64decode(schema).replace(b"Israel", b"+05:30")))
    assert changed != content and read_links(write(changed)) == LINKS


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
@pytest.mark.parametrize("order", [("id", "name"), ("id", "name", "hosts"), ("name", "id")])
def test_the_vertices_of_a_web_graph(tmp_path, write, order, packed):
    columns = {"id": [0, 1], "name": ["com.a", "org.b.www"], "hosts": [1, 1]}
    vertices = write(packed(as_parquet(**{name: columns[name] for name in order})))
    (edges := tmp_path / "edges").write_bytes(as_parquet(s=[0], t=[1]))
    assert read_links(edges, vertices) == [("a.com", "www.b.org")]
    with pytest.raises(InputError, match="name its edges file too"):
        read_links(vertices)


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


@pytest.mark.parametrize("name", ["part-{:05}-9f-c000.snappy.parquet", "part.{}.parquet", "day={}/data_0.parquet"])
def test_a_folder_of_parts(tmp_path, name):
    parts = {name.format(8 + at): as_parquet(src=[src], dst=[dst]) for at, (src, dst) in enumerate(LINKS)}
    others = {"_SUCCESS": b"", ".part-00008.crc": b"\0", "nodes.parquet": as_parquet(id=[1], name=["a"])}
    assert read_links(folder(tmp_path, parts | others | {"old/part-00000": b"7,8\n"})) == LINKS


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("type=Undirected/part-0.parquet", "partitioned by 'type'"),
        ("_delta_log/0.json", "earlier versions"),
        ("_temporary/0/part-1.parquet", "has not finished"),
    ],
)
def test_a_folder_whose_parts_would_mislead_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_links(folder(tmp_path, dict.fromkeys(["part-0.parquet", name], as_parquet(src=["a"], dst=["b"]))))


def test_a_part_without_the_header_of_the_others_is_refused(tmp_path):
    parts = {"part-0.csv": b"to,from\n2,1\n", "part-1.csv": b"", "part-2.csv": b"to,from\n3,2\n1,3\n"}
    assert read_links(folder(tmp_path, parts)) == LINKS
    with pytest.raises(InputError, match=r"part-2\.csv: lacks the header"):
        read_links(folder(tmp_path, {"part-2.csv": b"3,2\n1,3\n"}))
    assert read_links(folder(tmp_path, {"part-0.csv": b"3,3\n"})) == [("3", "3"), ("3", "2"), ("1", "3")]


def test_a_file_with_no_columns_has_no_links(write):
    assert read_links(write(as_parquet())) == []


def test_damaged_notes_of_pandas_are_refused(read):
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read(as_parquet(source=SOURCES, target=TARGETS, metadata={"pandas": "{"}))
