import io
import zipfile
from datetime import date, time

import pytest

from liverank.errors import InputError
from liverank.files.inputs import Inputs, Options
from liverank.files.seeds import read_seeds
from tests.files.writing import as_workbook, as_xls

HEADER, FIRST, SECOND = ["From", "To", "Weight"], ["a", "b", 2], ["b", "c", 1.234]
LINKS = [tuple(FIRST), tuple(SECOND)]
SAME = {
    "title": {"a": [["Links, of May"], [], HEADER, FIRST, SECOND]},
    "margins and gaps": {"a": [[], *([None, row[0], None, *row[1:]] for row in [HEADER, FIRST, [None], SECOND])]},
    "notes": {"notes": [["Made in May"]], "empty": [], "links": [HEADER, FIRST, SECOND]},
    "hidden version": {"new": [HEADER, FIRST, SECOND], "old": [HEADER, FIRST], "hidden": ["old"]},
    "formulas": {"a": [HEADER, [('="a"', "a"), "b", ("=1+1", 2)], SECOND]},
    "faults in another column": {"a": [[*HEADER, "x"], [*FIRST, ("=NA()", "#N/A")], [*SECOND, "=1+1"]]},
    "pasted CSV": {"a": [["from,to,weight"], ['"a",b,2'], ["b,c,1.234"]]},
}


@pytest.mark.parametrize("kind", SAME)
def test_the_same_links(read, kind):
    assert read(as_workbook(**SAME[kind])) == LINKS


def test_names_and_numbers_are_kept(read):
    rows = [["007", 7, 0.1 + 0.2], [123456789012345, "1234567890123456789", 1e-12], ["#1 Crush", '"NA"', None]]
    assert read(as_workbook(a=[HEADER, *rows])) == [
        ("007", "7", pytest.approx(0.3, rel=1e-14)),
        ("123456789012345", "1234567890123456789", 1e-12),
        ("#1 Crush", '"NA"', 1),
    ]
    assert read(as_workbook(a=[["1 2", 3], [3, "1 2"]])) == [("1 2", "3"), ("3", "1 2")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1, 2, ("=1/0", "#DIV/0!")], "the weight '#DIV/0!'"),
        ([1, ("=NA()", "#N/A"), 1], "a spreadsheet's error, '#N/A', as its target"),
        ([("=A9", "#REF!")] * 3, "a spreadsheet's error, '#REF!', as its source"),
        ([1, 2, "=1+1"], "a formula with no result as its weight"),
        ([1, 2, ("=1+1", "")], "a formula with no result as its weight"),
        (['=HYPERLINK("http://a.test/")', 2, 1], "a formula with no result as its source"),
        ([1234567890123456789, 2, 1], r"'1.23456789012345\d+E\+18', an id that a spreadsheet has rounded"),
        ([1, 2, date(2024, 1, 2)], "the weight '2024-01-02'"),
    ],
)
def test_a_bad_cell_is_refused_at_its_row(read, row, message):
    with pytest.raises(InputError, match=f"input, sheet 'a': line 3 has {message}"):
        read(as_workbook(a=[[*HEADER, "note"], [2, 1, 1, "two\nlines"], row]))


def test_an_xls_file(read):
    rows = [["Links, of May"], [], HEADER, FIRST, ["007", 7, 1e-12], [123456789012345, "Crème", 3]]
    assert read(as_xls(rows)) == [LINKS[0], ("007", "7", 1e-12), ("123456789012345", "Crème", 3)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1, 2], "the weight '#N/A or blank'"),
        ([1, 2, "#DIV/0!"], "the weight '#N/A or blank'"),
        ([1, "#REF!", 1], "'#N/A or blank', as its target"),
        ([1234567890123456789, 2, 1], "an id that a spreadsheet has rounded"),
    ],
)
def test_a_bad_cell_of_an_xls_file_is_refused(read, row, message):
    with pytest.raises(InputError, match=f"line 3 .*{message}"):
        read(as_xls([HEADER, [2, 1, 1], row]))


@pytest.mark.parametrize(
    "sheets",
    [
        {"before": [HEADER, FIRST], "after": [HEADER, SECOND]},
        {"2023": [["Links of 2023"], HEADER, FIRST], "2024": [["Links of 2024"], HEADER, SECOND]},
    ],
)
def test_sheets_that_could_each_be_meant_are_refused(read, sheets):
    with pytest.raises(InputError, match=r"', '.*' to read; pass --sheet"):
        read(content := as_workbook(**sheets))
    assert read(content, sheet=list(sheets)[1].upper()) == LINKS[1:]
    assert read(content, sheet="*") == LINKS


def test_a_sheet_that_may_go_on_without_the_header_is_not_dropped(read):
    with pytest.raises(InputError, match="'Sheet1', 'Sheet2' to read"):
        read(as_workbook(Sheet1=[HEADER, FIRST], Sheet2=[SECOND]))


def test_flags_tell_the_sheet(read):
    assert read(as_workbook(notes=[["May"]], a=[["x", "y", "z"], FIRST]), source="y", target="x") == [("b", "a")]


def test_seeds(write):
    assert read_seeds(write(as_workbook(links=[HEADER, FIRST], seeds=[["Page", "Weight"], ["a", 2]]))) == {"a": 2}


def test_queries_with_a_date_and_a_time_of_day(write):
    path = write(as_workbook(a=[["query", "date", "time"], ['5" disk', date(2024, 1, 2), time(3, 4)]]))
    (batch,) = Inputs([path], Options()).links_and_traffic()
    assert batch.rows.query.values == ['5" disk'] and batch.rows.time_ms.tolist() == [1_704_164_640_000]


def test_what_is_no_workbook_is_refused(read):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("links.csv", "a,b\n")
    whole = as_workbook(a=[HEADER, FIRST])
    at = whole.index(b"xl/worksheets/sheet1.xml") + 40
    for content in (file.getvalue(), whole[:-40], whole[:at] + bytes(8) + whole[at + 8 :]):
        with pytest.raises(InputError, match="damaged"):
            read(content)
