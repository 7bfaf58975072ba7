"""Measures JSON before it is parsed, since three bytes of it can cost a hundred in memory."""

import sys

from connectors import limits

_CHUNK_BYTES = 65_536
_ALL_BUT_MARKS_AND_QUOTES = bytes(range(256)).translate(None, b'[{]},"')


class Marks:
    """Picks the brackets and commas that are outside strings from a text's successive chunks."""

    def __init__(self) -> None:
        self._quotes = 0

    def of(self, chunk: bytes) -> bytes:
        """The chunk must not end inside an escape."""
        marks = _without_escapes(chunk).translate(None, _ALL_BUT_MARKS_AND_QUOTES)
        # Every other piece between quotes is inside a string.
        pieces = marks.replace(b'""', b"").split(b'"')
        outside = b"".join(pieces[self._quotes % 2 :: 2])
        self._quotes += len(pieces) - 1
        return outside


def check_json_size(text: str) -> None:
    """Raises LimitError. The text may hold several documents."""
    if len(text) <= limits.JSON_CONTAINERS:
        return
    containers = values = 0
    # One emoji makes Python hold a whole text in four bytes a character, which leaves less room for its values.
    share = 2 if sys.getsizeof(text) > 2 * limits.DOCUMENT_BYTES else 1
    content, reader = _without_escapes(text.encode(errors="replace")), Marks()
    for start in range(0, len(content), _CHUNK_BYTES):
        marks = reader.of(content[start : start + _CHUNK_BYTES])
        containers += marks.count(b"[") + marks.count(b"{")
        values += marks.count(b",")
        limits.check_count(containers, limits.JSON_CONTAINERS // share, "objects and lists")
        limits.check_count(values, limits.JSON_VALUES // share, "values")


def _without_escapes(content: bytes) -> bytes:
    return content.replace(b"\\\\", b"").replace(b'\\"', b"")
