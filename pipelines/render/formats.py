"""Rows as JSON, CSV and markdown. Outside text stays text in each."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import TextIO
from urllib.parse import quote

from models.rows import R
from pipelines.render import words
from pipelines.render.layouts import Layout

# Within a word an underscore is no markup.
_MARKUP = re.compile(r"[\\`*\[\]|~#!$]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.")
# GitHub links @team, #12 and GH-12 even after a backslash. A space of no width parts them.
_REFERENCE = re.compile(r"(?<![^\W_])@(?=\w)|(?:#|\bGH-)(?=[0-9])", re.IGNORECASE)
_COMMAND = re.compile(r"(`(?:pinlag |--|[\w-]+ --version)[\w -]*`)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_FORMULA_START = ("=", "+", "-", "@")


def iso(value: date) -> str:
    return f"{value:%Y-%m-%dT%H:%M:%SZ}" if isinstance(value, datetime) else value.isoformat()


def write_json(output: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    encoder, opening = json.JSONEncoder(default=iso), "["
    for row in rows:
        output.write(f"{opening}\n  {encoder.encode(dict(zip(columns, row, strict=True)))}")
        opening = ","
    output.write("[]\n" if opening == "[" else "\n]\n")


def write_csv(output: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_csv_cell(words.text(each) if isinstance(each, list) else each) for each in row] for row in rows)


@lru_cache(maxsize=4096, typed=True)
def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, date):
        return iso(value)
    if isinstance(value, str):
        text = words.printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_START) else text
    return value


def escaped(value: object) -> str:
    text = _MARKUP.sub(r"\\\g<0>", words.printable(value)).translate(_ENTITIES)
    return _REFERENCE.sub(r"\g<0>&#8203;", text)


def markdown_sentence(text: str) -> str:
    """The commands that it advises stay code. Outside text that imitates one is harmless as code."""
    return "".join(part if number % 2 else escaped(part) for number, part in enumerate(_COMMAND.split(text)))


def web_address(url: str | None) -> str | None:
    return quote(url, safe=":/?#=&%+@") if url and url.startswith(("https://", "http://")) else None


def markdown_link(text: str, url: str | None) -> str:
    return f"[{escaped(text)}]({address})" if text and (address := web_address(url)) else escaped(text)


def as_markdown(layout: Layout[R], rows: Sequence[R]) -> str:
    lines = [[column.heading for column in layout], ["---:" if column.is_number else "---" for column in layout]]
    lines += [[markdown_link(each.text(row), each.link(row) if each.link else None) for each in layout] for row in rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
