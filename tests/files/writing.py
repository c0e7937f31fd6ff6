"""Tables in the formats that are not text."""

import io

import polars as pl
import xlsxwriter
import xlwt


def as_parquet(metadata=None, **columns) -> bytes:
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file, metadata=metadata, row_group_size=2)
    return file.getvalue()


def as_workbook(hidden=(), **sheets) -> bytes:
    """A pair is a formula with its stored result."""
    file, options = io.BytesIO(), {"strings_to_urls": False, "default_date_format": "d/m/yy h:mm"}
    with xlsxwriter.Workbook(file, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(
                tuple, lambda on, row, at, pair, _: on.write_formula(row, at, pair[0], None, pair[1])
            )
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if name in hidden:
                sheet.hide()
    return file.getvalue()


def as_xls(rows) -> bytes:
    """In the format of Excel 97, with a cell such as `#N/A!` as an error."""
    sheet = (book := xlwt.Workbook()).add_sheet("a")
    for number, cells in enumerate(rows):
        row = sheet.row(number)
        for at, cell in enumerate(cells):
            (row.set_cell_error if str(cell).endswith("!") else row.write)(at, cell)
    book.save(file := io.BytesIO())
    return file.getvalue()
