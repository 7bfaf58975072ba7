"""Tables as people and spreadsheets save it: any usual delimiter, titles above it, and stray blanks."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple

from connectors import limits
from connectors.formats.dates import DateOrder, order_shown_by, parse_date
from models.errors import InputError

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 40
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff")) | {0xA0: " ", 0x202F: " "}
_EMPTY = {"-", "--", "\u2013", "\u2014", "n/a", "#n/a", "na", "null", "nan", "\\n"}
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_FOOTNOTE = re.compile(
    r"\(?[0-9]+ (?:rows?|records?|hosts?)\b|(?:generated|exported|source|totals?|notes?)[ :]", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class TableRow:
    place: str
    cells: dict[str, str]

    def value(self, column: str) -> str | None:
        """None for a cell that is empty, or that says so."""
        text = self.cells.get(column, "")
        return text if text and text.lower() not in _EMPTY else None


class Line(NamedTuple):
    place: str
    cells: list[str]
    # None for a row of a spreadsheet.
    delimiter: str | None = None

    @property
    def text(self) -> str:
        return (self.delimiter or " ").join(filter(None, self.cells))


# For each heading, the column that it stands for, if that is read.
Columns = list[str | None]
# Takes a line's cells as `column_name` spells them. None if they are no header.
HeaderReader = Callable[[list[str]], Columns | None]


class _RowSource(Iterator[str]):
    """A text's lines, with a limit on each row. Quotes can spread a row over many lines."""

    def __init__(self, path: Path, text: str) -> None:
        self._path, self._lines = path, enumerate(re.finditer(r".*\n|.+", text), start=1)
        self._row_length = 0

    def __next__(self) -> str:
        number, line = next(self._lines)
        self._row_length += line.end() - line.start()
        if self._row_length > limits.ROW_BYTES:
            raise InputError(f"{self._path}, line {number}: the row is {limits.too_large(limits.ROW_BYTES)}")
        return line[0]

    def end_row(self) -> None:
        self._row_length = 0


def check_table_size(place: str, rows: int, cells: int) -> None:
    if rows > limits.TABLE_ROWS:
        raise InputError(f"{place}: longer than the limit of {limits.TABLE_ROWS:,} rows; split it into several files")
    if cells > limits.TABLE_CELLS:
        raise InputError(f"{place}: more than the limit of {limits.TABLE_CELLS:,} cells")


def column_name(heading: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", clean(heading).lower()).strip("_")


# A column repeats a few values, which the rows then share.
@lru_cache(maxsize=4096)
def clean(cell: str) -> str:
    cell = (cell if cell.isascii() else unicodedata.normalize("NFC", cell.translate(_INVISIBLE))).strip()
    if cell.startswith('="') and cell.endswith('"'):  # how a spreadsheet is told that 1.10 is text
        return cell[2:-1]
    return cell[1:] if re.match(r"'[-=+@0-9]", cell) and not cell.endswith("'") else cell


def read_table(
    path: Path, text: str, synonyms: Mapping[str, str], is_header: Callable[[set[str]], bool], needs: str
) -> Iterator[TableRow]:
    """`synonyms` maps each heading that is read to its column. `needs` says what makes a header."""

    def columns_of(headings: list[str]) -> Columns | None:
        if not is_header({synonyms[each] for each in headings if each in synonyms}):
            return None
        # A column under its own name beats one under a synonym.
        return [name if (name := synonyms.get(each)) == each or name not in headings else None for each in headings]

    if (rows := table_rows(csv_lines(path, text, columns_of), columns_of)) is None:
        raise InputError(f"{path}: found no header row with {needs}")
    return rows


def csv_lines(path: Path, text: str, columns_of: HeaderReader) -> Iterator[Line]:
    """Split by the delimiter under which some line is a header. Nothing, if none is."""
    check_table_size(str(path), text.count("\n") - 1, max(map(text.count, _DELIMITERS)))
    source = _RowSource(path, text)
    first_lines = []
    for line in islice(source, _LINES_ABOVE_HEADER):
        source.end_row()
        first_lines.append(line[:10_000])
        for delimiter in _DELIMITERS:
            header = _split(first_lines[-1], delimiter)
            if columns_of(list(map(column_name, header))):
                for number, each in enumerate(first_lines, start=1):
                    yield Line(f"{path}, line {number}", _split(each, delimiter), delimiter)
                yield from _below_header(path, source, delimiter, len(first_lines), len(header))
                return


def _split(line: str, delimiter: str) -> list[str]:
    return [clean(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _below_header(path: Path, source: _RowSource, delimiter: str, offset: int, width: int) -> Iterator[Line]:
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    number = offset + 1
    try:
        for raw in reader:
            source.end_row()
            place, number = f"{path}, line {number}", offset + reader.line_num + 1
            # A stray quote swallows the rows after it into one cell.
            if any("\n" in cell and cell.count(delimiter) >= width - 1 for cell in raw):
                raise InputError(f"{place}: a quote is opened here and not closed in this row")
            yield Line(place, [cell and clean(cell) for cell in raw], delimiter)
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: not CSV: {error}") from None


def table_rows(
    lines: Iterable[Line],
    columns_of: HeaderReader,
    is_data: Callable[[TableRow], bool] = lambda _: False,
    tell: Callable[[str], None] = lambda _: None,
) -> Iterator[TableRow] | None:
    """None if there is no header.

    A line that looks like a title, a comment or a footer is a row only if `is_data` says so. Either way, `tell` hears.
    """
    filled = (line for line in lines if any(line.cells))
    above: list[Line] = []
    for line in islice(filled, _LINES_ABOVE_HEADER):
        if columns := _header(line, columns_of):
            # Sorting a file can put rows above its header.
            titles = ((_row(each, columns), each.text) for each in above)
            return _sifted(chain(titles, _body(filled, line, columns, columns_of)), is_data, tell)
        above.append(line)
    return None


def _header(line: Line, columns_of: HeaderReader) -> Columns | None:
    columns = columns_of(list(map(column_name, line.cells)))
    if columns and (twice := [name for name in columns if name and columns.count(name) > 1]):
        first, second, *_ = (cell for cell, name in zip(line.cells, columns, strict=True) if name == twice[0])
        raise InputError(f"{line.place}: two columns stand for {twice[0]!r}: is it {first!r} or {second!r}?")
    return columns


def _body(
    lines: Iterable[Line], header: Line, columns: Columns, columns_of: HeaderReader
) -> Iterator[tuple[TableRow, str]]:
    """Each row, with its text if it looks like a remark. Where files were joined, each header rules the rows below."""
    headings = {cell.lower() for cell in header.cells if cell}
    for line in lines:
        if not headings.isdisjoint(map(str.lower, line.cells)) and (again := _header(line, columns_of)):
            columns = again
        elif _is_remark([cell for cell in line.cells if cell]):
            yield _row(line, columns), line.text
        elif line.delimiter and any(line.cells[len(columns) :]):
            raise InputError(
                f"{line.place}: more cells than the header has; is a {line.delimiter!r} in a value unquoted?"
            )
        else:
            yield _row(line, columns), ""


def _sifted(
    rows: Iterable[tuple[TableRow, str]], is_data: Callable[[TableRow], bool], tell: Callable[[str], None]
) -> Iterator[TableRow]:
    remarks = 0
    for row, remark in rows:
        if not remark:
            yield row
            continue
        if (remarks := remarks + 1) > limits.UNREAD_LINES:
            raise InputError(f"{row.place}: more than the limit of {limits.UNREAD_LINES:,} titles and comments")
        if is_data(row):
            tell(f"{row.place}: read as a row, though it looks like a title or comment: {remark[:80]}")
            yield row
        else:
            tell(f"{row.place}: not read as a row: {remark[:80]}")


def _row(line: Line, columns: Columns) -> TableRow:
    cells = zip(columns, chain(line.cells, repeat("")), strict=False)
    return TableRow(line.place, {name: cell for name, cell in cells if name})


def _is_remark(filled: list[str]) -> bool:
    """A comment, a rule, a footer or a code fence."""
    first = filled[0]
    if first.startswith("#") or not first.strip("-=+: "):
        return len(filled) == 1 or first.startswith("# ") or not "".join(filled).strip("-=+: ")
    if len(filled) == 1 and (_FOOTNOTE.match(first) or first.startswith("```")):
        return True
    return bool(_TOTAL.fullmatch(first)) and all(re.fullmatch(r"[0-9.,]+|=.*", cell) for cell in filled[1:])


def dates_in(rows: Sequence[TableRow], column: str, order: DateOrder | None, today: date) -> dict[str, date]:
    """The date of each distinct text in a column."""
    first_places: dict[str, str] = {}
    for row in rows:
        if text := row.value(column):
            first_places.setdefault(text, row.place)
    order = order or order_shown_by(first_places)
    dates = {}
    for text, place in first_places.items():
        try:
            dates[text] = parse_date(text, order)
        except ValueError as error:
            raise InputError(f"{place}: {column}: {error}") from None
        # Today in the user's time zone may be tomorrow in UTC.
        if (dates[text] - today).days > 1 or dates[text].year < 2000:
            raise InputError(f"{place}: {column}: {dates[text]} is in the future, or before 2000")
        dates[text] = min(dates[text], today)
    return dates
