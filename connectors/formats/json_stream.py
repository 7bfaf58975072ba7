"""Reads a JSON file that is too large for memory, one item at a time."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

import ijson

from connectors import limits
from connectors.formats.files import naming_the_file
from connectors.formats.json_text import Marks
from models.errors import InputError

_CHUNK_CHARACTERS = 16_384
_CONTROLS_TO_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
_HALF_SURROGATE = re.compile(rb"\\(?:(\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|u[dD][89a-fA-F]\w\w)")
_DEPTH_CHANGES = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))


@contextmanager
def open_json(path: Path) -> Iterator[TextIO]:
    with naming_the_file(path), path.open("rb") as file:
        yield io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), errors="replace")


def json_items(file: TextIO, path: Path, prefix: str) -> Iterator[Any]:
    """The values at an ijson prefix: "item" for a list, "items.item" for the list under "items", "" for JSON Lines.

    A document with nothing at the prefix gives no values and no error.
    """
    levels_above_items = len(prefix.split(".")) if prefix else 0
    chunks = _within_depth(_chunks(file), limits.NESTING + levels_above_items)
    number, bytes_in_item = 1, 0

    def read(size: int) -> bytes:
        nonlocal bytes_in_item
        if bytes_in_item > limits.RECORD_BYTES + 2 * _CHUNK_CHARACTERS:  # a chunk also holds parts of its neighbours
            raise InputError(f"{path}, record {number}: {limits.too_large(limits.RECORD_BYTES)}")
        chunk = next(chunks, b"") if size else b""
        bytes_in_item += len(chunk)
        return chunk

    try:
        for item in ijson.items(SimpleNamespace(read=read), prefix, use_float=True, multiple_values=not prefix):
            yield item
            number, bytes_in_item = number + 1, 0
    except RecursionError:
        raise InputError(f"{path}, record {number} or soon after: {limits.TOO_DEEP}") from None
    except ijson.JSONError as error:
        raise InputError(f"{path}, record {number}: not JSON ({str(error).splitlines()[0]})") from None


def _chunks(file: TextIO) -> Iterator[bytes]:
    """UTF-8 without two blemishes that ijson refuses: raw control characters, and halves of surrogate pairs."""
    while text := file.read(_CHUNK_CHARACTERS):
        # Read on until the chunk no longer ends inside an escape such as \u00e9.
        while "\\" in text[-6:] and len(text) <= limits.RECORD_BYTES and (more := file.read(64)):
            text += more
        chunk = text.encode().translate(_CONTROLS_TO_SPACES)
        yield _HALF_SURROGATE.sub(lambda found: found[0] if found[1] else b"?", chunk)


def _within_depth(chunks: Iterator[bytes], limit: int) -> Iterator[bytes]:
    """ijson has no depth limit, and 60 kB of opening brackets cost it over a gigabyte. So depth is checked first."""
    depth, marks = 0, Marks()
    for chunk in chunks:
        brackets = marks.of(chunk).replace(b",", b"")
        depths = list(accumulate(map(_DEPTH_CHANGES.__getitem__, brackets), initial=depth))
        if max(depths) > limit:
            raise RecursionError
        depth = depths[-1]
        yield chunk
