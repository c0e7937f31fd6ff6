import csv
import errno
import io
import os
from pathlib import Path

import polars as pl
import pytest

from liverank.errors import InputError, LiverankError
from liverank.files import ranks
from liverank.files.ranks import check_writable, write_csv, write_ranks
from liverank.files.seeds import read_seeds

RANKS = pl.DataFrame({"page": ['a,"b"', "=1+1", "007"], "rank": [2 / 3, 1 / 3, 1.2345678901234567e-20]})
SMALL = pl.DataFrame({"page": ["a"], "rank": [1.0], "score": [100.0]})
SMALL_CSV = b"page,rank,score\na,1.0,100.0\n"


def csv_rows(frame: pl.DataFrame) -> list[list[str]]:
    file = io.BytesIO()
    write_csv(frame, file)
    return list(csv.reader(io.StringIO(file.getvalue().decode(), newline="")))


def test_csv_has_one_header_and_exact_ranks(monkeypatch):
    monkeypatch.setattr(ranks, "CSV_SLICE_ROWS", 2)
    header, *rows = csv_rows(RANKS)
    assert header == ["page", "rank"]
    assert [page for page, _ in rows] == ['a,"b"', "'=1+1", "007"]
    assert [float(rank) for _, rank in rows] == RANKS["rank"].to_list()
    assert csv_rows(RANKS.clear()) == [header]


def test_formulas_stay_text():
    formulas, plain = ["=A1", "+1", "-1+1", "@x", " =A1", "\tx", "\rx", "-1\n=A1"], ["-7", "-0.5", "a=b", "'x"]
    rows = csv_rows(pl.DataFrame({"page": formulas + plain, "rank": 0.5}))[1:]
    assert [page for page, _ in rows] == [f"'{name}" for name in formulas] + plain


@pytest.mark.parametrize("name", ["ranks.csv", "ranks.parquet"])
def test_ranks_can_be_read_back_as_seeds(tmp_path, name):
    pages = ["=A1", "'=A1", "'x", "-7", "'-7", "Total", " padded ", "# 1", "#x", "% y", 'a,"b"', "\tx", "007"]
    write_ranks(pl.DataFrame({"page": pages, "rank": 1e-20, "score": 0.0}), tmp_path / name)
    assert read_seeds(tmp_path / name) == dict.fromkeys(pages, 1e-20)


def test_parquet_is_exact(tmp_path):
    write_ranks(RANKS, tmp_path / "ranks.PARQUET")
    assert pl.read_parquet(tmp_path / "ranks.PARQUET").equals(RANKS)


def test_standard_output(capsysbinary):
    write_ranks(SMALL, Path("-"))
    assert capsysbinary.readouterr().out == SMALL_CSV


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_disk(frame, file):
        file.write(b"page")
        raise OSError(errno.ENOSPC, "No space left on device")

    out = tmp_path / "ranks.csv"
    out.write_text("old")
    monkeypatch.setattr(ranks, "write_csv", fill_disk)
    with pytest.raises(LiverankError, match="No space left"):
        write_ranks(SMALL, out)
    assert out.read_text() == "old"
    assert list(tmp_path.iterdir()) == [out]


def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_ranks(SMALL, link)
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (SMALL_CSV, 0o600, True)


def test_a_named_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_ranks(SMALL, tmp_path / "pipe")
        assert reader.read() == SMALL_CSV


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent/ranks.csv", "does not exist"), ("r.xlsx", "cannot write .xlsx"), ("r.csv.gz", ".gz"), ("", "a folder")],
)
def test_unwritable_places_are_refused_early(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_writable(tmp_path / name)
