"""Which sheets of a workbook to read. Each becomes text in turn, so that it meets the same rules as any other table."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from liverank.files.dialect import MAX_TITLE_ROWS
from liverank.files.sheet_text import cells_of, sheet_text, with_errors_as_text
from liverank.files.source import FileError, Source

if TYPE_CHECKING:
    from fastexcel import ExcelReader

ALL_SHEETS = "*"  # no sheet's name can hold it
FULL_SHEET_ROWS = 65_000  # nearly all that an .xls sheet holds

IsHeader = Callable[[Sequence[str]], bool]


class _Sheet(NamedTuple):
    name: str
    series: tuple[str, int]  # its name without numbers, and its width
    height: int
    header: tuple[str, ...] | None


def is_workbook(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def sheets(source: Source, wanted: str | None, is_header: IsHeader, advice: str) -> Iterator[str]:
    """Makes each chosen sheet the content of `source`, and yields its name. `advice` says how to choose."""
    import fastexcel  # few commands need it

    try:
        stored = source.stream.read()
        xlsx = with_errors_as_text(stored) if zipfile.is_zipfile(BytesIO(stored)) else None
        book = fastexcel.read_excel(xlsx or stored)
        for name in _named(book, wanted) if wanted else _chosen(_filled(book, is_header), advice):
            with source.rewritten() as file:
                file.write(sheet_text(book, name, shows_errors=xlsx is not None).encode())
            yield name
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise FileError(f"this looks like an Excel workbook, but is damaged or a plain zip file ({cause})") from error


def _named(book: "ExcelReader", wanted: str) -> list[str]:
    if wanted == ALL_SHEETS:
        return [sheet.name for sheet in _filled(book, lambda _: False)]
    if names := [name for name in book.sheet_names if name.casefold() == wanted.casefold()]:
        return names
    raise FileError(f"--sheet {wanted}: there is no such sheet among {_listed(book.sheet_names)}")


def _filled(book: "ExcelReader", is_header: IsHeader) -> list[_Sheet]:
    found = []
    for name in book.sheet_names:
        if (top := cells_of(book, name, "string", MAX_TITLE_ROWS)).height and top.visible == "visible":
            header = next(filter(is_header, top.to_polars().fill_null("").rows()), None)
            found.append(_Sheet(name, (re.sub(r"[\W\d_]+", "", name), top.width), top.total_height, header))
    if not found:
        raise FileError("this workbook has no visible sheet with content")
    return found


def _chosen(filled: list[_Sheet], advice: str) -> list[str]:
    """A table goes on in the next sheet when one is full. Otherwise `2023` and `2024` may well be two versions."""
    series = {sheet.series for sheet in filled if sheet.header}
    likely = [sheet for sheet in filled if sheet.series in series] or filled
    *earlier, last = likely
    are_alike = all(sheet.header and (sheet.series, sheet.header) == (last.series, last.header) for sheet in earlier)
    names = [sheet.name for sheet in likely]
    if not are_alike or any(sheet.height < max(FULL_SHEET_ROWS, last.height) for sheet in earlier):
        raise FileError(f"cannot tell which of the sheets {_listed(names)} to read; {advice}")
    return names


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
