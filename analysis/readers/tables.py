"""Read a lab's table of counts from CSV, TSV or Excel."""

import csv
import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .files import Source, decode, listing, load

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
HEAD = 100  # filled rows in which to look for the header
_COUNT_NAME = re.compile(r"[BRP][0-9]+", re.IGNORECASE)
_JSON = re.compile(r'[\s\[]*\{\s*"|\s*\[\s*\[')
_MARKDOWN = re.compile(
    r"^ *(```.*|~~~.*|[|: ]*-{3,}[: ]*\|[-|: ]*)$", re.MULTILINE
)  # a fence, or a header's rule

Rows = dict[int, list[str]]  # the cells of each filled row, under the number that a spreadsheet shows


def read_table(
    source: Source,
    name: str | None = None,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read a CSV, TSV or Excel (.xlsx) table, whatever its separator, title rows and padding.

    Parameters
    ----------
    source
        A path, the file's bytes, or a binary stream. Nothing is written to disk.
    name
        What to call the file in messages. The contents decide the format, not the name.
    sheet
        The sheet of a workbook. Needed only if several hold data.
    decimal
        "." or ",". Needed only for a column such as 1,234 that can be read both ways.
    encoding
        Of a text file. UTF-16 from PowerShell or Excel says so itself.

    Returns
    -------
    pandas.DataFrame
        Every column, indexed by the row's number in the file. Names are trimmed, and b1, r2 ... become
        B1, R2 .... A column is numeric if all its cells are plainly numbers; labels such as 007 stay text.
        `select_counts` picks and checks the columns for a fit. A formula gives the value that the
        spreadsheet last saved, or else an empty cell.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal is {decimal!r}; expected '.' or ','.")
    data, name = load(source, name)
    try:
        if data.startswith(b"PK\3\4"):  # a zip archive, as every .xlsx file is
            rows, separator = _sheet_rows(data, sheet), ""
        else:
            rows, separator = _text_rows(data, sheet, encoding)
        cells = _under_header(_from_header(rows, separator))
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    table = pd.DataFrame({label: _typed(cells[label], decimal, separator == ",") for label in cells})
    table.attrs["notation"] = {
        "decimal": decimal,
        "point_is_safe": separator == ",",
        "marks": {label: _possible_marks(cells[label]) for label in cells if separator},
    }
    return table


def _text_rows(data: bytes, sheet: str | None, encoding: str) -> tuple[Rows, str]:
    """A text file's rows, and their separator."""
    text = _MARKDOWN.sub("", decode(data, encoding))
    if sheet is not None:
        raise ValueError(f"a text file has no sheet {sheet!r}. Leave --sheet out.")
    if re.search(r"(?m)^Start Date: .*\nEnd Date: ", text[:2000]):
        raise ValueError("this is a MED-PC file. Turn it into a table with `operantlab read`.")
    if _JSON.match(text):
        raise ValueError("this is JSON, not a table. Save the data as CSV, TSV or .xlsx.")
    separator, head = _find_separator(text)
    _check_size(text.count("\n"), len(head[_find_header(head)]))
    # Only a strict reading notices that two stray quotation marks have joined the rows between them.
    strict = any(line.count('"') % 2 for line in text.split("\n"))
    return dict(_split_rows(text, separator, strict)), separator


def _from_header(rows: Rows, separator: str) -> pd.DataFrame:
    """The cells from the header down. In a text file, a row that is longer than the header is a fault."""
    header = _find_header(dict(islice(rows.items(), HEAD)))
    rows = {number: cells for number, cells in rows.items() if number >= header}
    width = len(rows[header]) if separator else max(map(len, rows.values()))
    _check_size(len(rows), width)
    for number, cells in rows.items():
        if "".join(cells[width:]).strip():
            raise ValueError(
                f"row {number} has more cells than the {width} of the header in row {header}: "
                f"{listing(cells)}. Name every column, and put quotes round a cell that holds the separator."
            )
        cells[width:] = [""] * (width - len(cells))
    return pd.DataFrame(list(rows.values()), index=list(rows))


def _check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"{columns:,} columns are over the limit of {MAX_COLUMNS:,}. Keep those you need.")
    if rows * columns > MAX_CELLS:
        raise ValueError(f"the table is over the limit of {MAX_CELLS:,} cells. Split it by subject.")


def _under_header(cells: pd.DataFrame) -> pd.DataFrame:
    """Trimmed cells under their names, less blank rows and columns and the repeated headers of joined files."""
    cells = cells.apply(lambda column: column.str.strip())
    header, used = cells.iloc[0], cells != ""
    body = cells.set_axis(_labels(header), axis=1)[used.any(axis=1) & (cells != header).any(axis=1)]
    if body.empty:
        raise ValueError("there are no rows under the header.")
    return body.loc[:, used.any().to_numpy()].rename_axis("row")


def _labels(header: pd.Series) -> list[str]:
    """A different name for each column. A repeated name goes to neither, lest it pick the wrong one."""
    names = [" ".join(heading.split()) for heading in header]
    names = [name.upper() if _COUNT_NAME.fullmatch(name) else name for name in names]
    uses = Counter(names)
    return [
        name if name and uses[name] == 1 else f"{name} (column {i})".strip()
        for i, name in enumerate(names, 1)
    ]


def _typed(cells: pd.Series, decimal: str | None, point_is_safe: bool) -> pd.Series:
    """The column as numbers, unless that would spoil labels: 007 is not 7, nor is bird 1.10 bird 1.1."""
    numbers = to_numbers(cells, decimal, point_is_safe)
    if numbers is None:
        return cells
    spellings = filled(cells.drop_duplicates())
    spoiled = numbers.nunique() < len(spellings) or spellings.str.match("0[0-9]").any()
    return cells if spoiled and not _COUNT_NAME.fullmatch(str(cells.name)) else numbers


# The rows of a text file, its separator and its header


def _find_separator(text: str) -> tuple[str, Rows]:
    """Whichever of tab, semicolon, bar and comma gives the most rows of one width, and those first rows."""
    heads = {separator: _head(text[: 1 << 20], separator) for separator in "\t;|,"}
    widths = {
        mark: Counter(len(row) for row in head.values() if len(row) > 1) for mark, head in heads.items()
    }
    separator = max(heads, key=lambda mark: max(widths[mark].values(), default=0))
    if heads[separator] and not widths[separator]:
        line = listing(next(iter(heads[separator].values())))
        raise ValueError(f"found no columns in {line}. Separate them with commas, semicolons or tabs.")
    return separator, heads[separator]


def _find_header(head: Rows) -> int:
    """The number of the row that names B1 and its like, or else gives the most names to columns with numbers below.

    Of rows that do so equally, it is the one just above the first data: those before it are titles.
    """
    if not head:
        raise ValueError("there is no table in it. Expected a header and rows of counts.")
    numbers = {row: _number_columns(cells) for row, cells in head.items()}
    most = max(map(len, numbers.values()))
    ranks: dict[int, tuple[bool, int, int, int]] = {}
    numbers_below, next_data = set[int](), max(head) + 1
    for row in reversed(head):
        named = numbers_below - numbers[row]
        names = {cell.strip().casefold() for i, cell in enumerate(head[row]) if i in named} - set(MISSING)
        names_counts = len(names & {"b1", "b2", "r1"}) > 1
        ranks[row] = names_counts, len(names), -next_data, row if names else -row
        numbers_below |= numbers[row]
        if len(numbers[row]) > most / 2:
            next_data = row
    best = max(ranks, key=ranks.__getitem__)
    if ranks[best][1] < 2 <= len(numbers[best]):
        raise ValueError(f"row {min(head)} holds numbers. Add a header above it, such as B1, B2, R1, R2.")
    return next(row for row in head if head[row] == head[best])  # Joined files repeat their header.


def _number_columns(cells: list[str]) -> set[int]:
    """Where a row has numbers."""
    return {i for i, cell in enumerate(cells) if NUMBER.match(cell.strip())}


def _split_rows(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The filled rows with their numbers. Before pandas 3, `read_csv` often fails on rows of unequal length."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if "".join(cells).strip():
                yield number, cells
    except csv.Error as error:
        raise ValueError(
            f"row {number + 1} cannot be split ({error}). Look for a stray quotation mark."
        ) from None


def _head(text: str, separator: str) -> Rows:
    head: Rows = {}
    with suppress(ValueError):  # The full reading reports it, if this is the separator.
        head.update(islice(_split_rows(text, separator), HEAD))
    return head


# The cells of an Excel sheet, as text

MAX_UNPACKED_BYTES = 200_000_000


def _sheet_rows(data: bytes, title: str | None) -> Rows:
    """The rows of the named sheet, or else of the only visible one that holds data."""
    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        sheets = _sheets(data, title) if size <= MAX_UNPACKED_BYTES else None
    except MemoryError:
        raise
    except Exception as error:  # A damaged archive fails in zipfile, zlib, the XML parser or openpyxl.
        raise ValueError(
            f"not a readable Excel workbook ({error}). Save it again as .xlsx or CSV."
        ) from error
    if sheets is None:
        limit = MAX_UNPACKED_BYTES // 10**6
        raise ValueError(f"the workbook unpacks to more than the limit of {limit} MB. Save the sheet as CSV.")
    found = {name: rows for name, rows in sheets.items() if rows is not None}
    if title is not None and not found:
        raise ValueError(f"there is no sheet {title!r}. The sheets are {listing(sheets)}.")
    widths = {
        name: max(len(_number_columns(cells)) for cells in islice(rows.values(), HEAD))
        for name, rows in found.items()
        if rows
    }
    # Two responses and two reinforcers make a row of data; a sheet of notes has fewer numbers.
    full = [name for name, width in widths.items() if width >= min(4, max(widths.values()))]
    if len(full) > 1:
        raise ValueError(f"several sheets hold data: {listing(full)}. Choose one with --sheet.")
    return found[full[0]] if full else {}


def _sheets(data: bytes, title: str | None) -> dict[str, Rows | None]:
    """Every sheet's name, with the rows of those that may be meant."""
    import openpyxl  # slow to import, and most tables are text

    def meant(sheet: "ReadOnlyWorksheet") -> bool:
        if title is None:
            return sheet.sheet_state == "visible"
        return sheet.title.strip().casefold() == title.strip().casefold()

    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),  # about styles and extensions
        closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
    ):
        return {sheet.title: _rows(sheet) if meant(sheet) else None for sheet in book.worksheets}


def _rows(sheet: "ReadOnlyWorksheet") -> Rows:
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    rows = enumerate((list(map(_as_text, values)) for values in sheet.values), 1)
    return {number: cells for number, cells in rows if "".join(cells).strip()}


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float) and AMBIGUOUS.fullmatch(str(value)):
        return f"{value}0"  # A stored 1.234 is certainly a fraction, and 1.2340 says so.
    return "" if value is None else unicodedata.normalize("NFC", str(value))


# Numbers as people write them: with a decimal point or comma, and with or without grouped thousands

MISSING = ("", "na", "n/a", "#n/a", "nan")
AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPERS = {".": "[, '’\u00a0\u202f]", ",": "[. '’\u00a0\u202f]"}
SPELLINGS = {
    mark: rf"^[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{grouper}[0-9]{{3}})+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    r"(?:[eE][+-]?[0-9]+)?$"
    for mark, grouper in _GROUPERS.items()
}
NUMBER = re.compile("|".join(SPELLINGS.values()))


def filled(cells: pd.Series) -> pd.Series:
    """The cells of text that stand for a value."""
    return cells[~cells.str.lower().isin(MISSING)]


def _possible_marks(cells: pd.Series) -> list[str]:
    """The decimal marks with which every cell is a number: both for "1,234", and one beside "0,5"."""
    spellings = filled(cells.drop_duplicates())
    return [mark for mark, spelling in SPELLINGS.items() if spellings.str.match(spelling).all()]


def to_numbers(cells: pd.Series, decimal: str | None, point_is_safe: bool) -> pd.Series | None:
    """Read a column of text as numbers; None if a cell is not a number or the column has two readings.

    `point_is_safe` says that "1.234" is a fraction, as it is in a comma-separated file.
    """
    spellings = filled(cells.drop_duplicates())
    if not decimal and point_is_safe and not spellings.str.contains(",").any():
        decimal = "."
    readings = [_parsed(spellings, mark) for mark in _possible_marks(spellings) if decimal in (None, mark)]
    if not readings or not readings[0].equals(readings[-1]) or np.isinf(readings[0]).any():
        return None
    return cells.map(readings[0].set_axis(spellings))


def _parsed(spellings: pd.Series, mark: str) -> pd.Series:
    plain = spellings.str.replace(_GROUPERS[mark], "", regex=True).str.replace(",", ".")
    return plain.astype("int64" if len(plain) and plain.str.fullmatch("[0-9]{1,18}").all() else float)
