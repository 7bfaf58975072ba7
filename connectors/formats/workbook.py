"""The sheets of an xlsx workbook, as lines of text that remember how each cell was stored."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import IO, Any

from connectors import limits
from connectors.formats.tables import Line, check_table_size, clean
from models.errors import InputError

# How a zip archive starts, and how an .xls file or an encrypted workbook does.
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ADVICE = "save it as .xlsx with no password, or as CSV"
_CHUNK_BYTES = 65_536
_STREAMED_END = re.compile(rb"[/:](?:row|si)>|[<:]row ")
_NOT_READ = re.compile(r"/(?:calcChain|pivotCache|externalLinks|drawings|comments)")


class StoredNumber(str):
    """A cell that was stored as a number, which has lost any zeros at its end."""


class StoredDate(str):
    """A cell that was stored as a date or a time."""


class UncomputedFormula(str):
    """A formula whose result the file does not hold."""


@dataclass(frozen=True)
class Sheet:
    place: str
    lines: list[Line]
    is_hidden: bool
    hidden_rows: int


@dataclass
class _Layout:
    """What openpyxl does not tell of a sheet that it streams. Cells are (row, column), from 1."""

    hidden_rows: set[int] = field(default_factory=set)
    uncomputed: dict[tuple[int, int], str] = field(default_factory=dict)
    # The first cell of each merged range, and the range's last row.
    merged_down_to: dict[tuple[int, int], int] = field(default_factory=dict)


def read_sheets(path: Path) -> list[Sheet]:
    from openpyxl.reader.excel import ExcelReader

    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions that openpyxl would not write back
            archive = _checked_archive(path, file)
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            reader.read()
            parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
            return [
                _sheet(f"{path}, sheet {each.title!r}", each, _layout(archive.open(parts[each.title])))
                for each in reader.wb.worksheets
            ]
    except (InputError, limits.LimitError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{path}: not a readable xlsx workbook ({error}); {_ADVICE}") from None


def _checked_archive(path: Path, file: IO[bytes]) -> zipfile.ZipFile:
    if file.read(len(COMPOUND_FILE)) == COMPOUND_FILE:
        raise InputError(f"{path}: this is an .xls spreadsheet or an encrypted one; {_ADVICE}")
    archive = zipfile.ZipFile(file)
    parts = archive.infolist()
    if not any(part.filename.endswith("workbook.xml") for part in parts):
        raise InputError(f"{path}: this is an archive, or a spreadsheet such as .ods or .xlsb; {_ADVICE}")
    marked_up = [part for part in parts if part.filename.endswith((".xml", ".rels"))]
    if sum(part.file_size for part in marked_up) > limits.WORKBOOK_BYTES:
        raise InputError(f"{path}: unpacked, it is {limits.too_large(limits.WORKBOOK_BYTES)}; save it as CSV")
    for part in marked_up:
        if not _NOT_READ.search(part.filename):
            with archive.open(part) as markup:
                _check_markup(markup)
    return archive


def _check_markup(markup: IO[bytes]) -> None:
    """openpyxl streams a sheet's rows and the shared strings, and holds whatever else it reads in memory."""
    held = tags = 0
    while chunk := markup.read(_CHUNK_BYTES):
        tags += chunk.count(b"<")
        held = 0 if _STREAMED_END.search(chunk) else held + chunk.count(b"<")
        limits.check_count(held, limits.XML_TAGS_AT_ONCE, "XML tags in one row, string or other part")
        limits.check_count(tags, limits.XML_TAGS, "XML tags in one part")


def _sheet(place: str, sheet: Any, layout: _Layout) -> Sheet:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    rows: dict[int, dict[int, str]] = {}
    cells_read = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells_read += len(values)
        check_table_size(place, len(rows), cells_read)
        if cells := {column: _text(value) for column, value in enumerate(values, start=1) if value is not None}:
            rows[number] = cells
    for (number, column), formula in layout.uncomputed.items():
        text = clean(formula)  # ="1.10" needs no computing
        rows.setdefault(number, {})[column] = UncomputedFormula(text) if text == formula else text
    merged = sum(max(last - first, 0) for (first, _), last in layout.merged_down_to.items())
    limits.check_count(merged, limits.MERGED_CELLS, "merged cells")
    for (first, column), last in layout.merged_down_to.items():
        for number in filter(rows.__contains__, range(first + 1, last + 1)):
            rows[number][column] = rows.get(first, {}).get(column, "")
    return Sheet(place, list(_lines(place, rows)), sheet.sheet_state != "visible", len(layout.hidden_rows & set(rows)))


def _lines(place: str, rows: dict[int, dict[int, str]]) -> Iterator[Line]:
    columns = sorted({column for cells in rows.values() for column in cells})
    check_table_size(place, len(rows) - 1, len(rows) * len(columns))
    for number in sorted(rows):
        yield Line(f"{place}, row {number}", [rows[number].get(column, "") for column in columns])


def _layout(source: IO[bytes]) -> _Layout:
    from defusedxml.ElementTree import iterparse
    from openpyxl.utils.cell import coordinate_to_tuple

    layout, number, rows = _Layout(), 0, 0
    for _, element in iterparse(source):
        if element.tag.endswith("}mergeCell"):
            first, _, last = element.attrib["ref"].partition(":")
            layout.merged_down_to[coordinate_to_tuple(first)] = coordinate_to_tuple(last or first)[0]
        elif element.tag.endswith("}row"):
            number = int(element.get("r", number + 1))
            rows += 1
            limits.check_count(max(number, rows), limits.TABLE_ROWS, "rows in a sheet")
            if element.get("hidden") in ("1", "true"):
                layout.hidden_rows.add(number)
            for position, cell in enumerate(element, start=1):
                formula = cell.findtext("{*}f") if len(cell) and cell[0].tag.endswith("}f") else None
                # A formula of the type `str` with an empty value was computed, and gave empty text.
                if formula is not None and not cell.findtext("{*}v") and cell.get("t") != "str":
                    where = coordinate_to_tuple(cell.attrib["r"]) if "r" in cell.attrib else (number, position)
                    layout.uncomputed[where] = f"={formula}"
            element.clear()
    return layout


def _text(value: object) -> str:
    if isinstance(value, date | time | timedelta):
        return StoredDate(value.date() if isinstance(value, datetime) else value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber(f"{value:.15g}")  # a spreadsheet's precision
    return clean(str(value))
