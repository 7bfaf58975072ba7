"""A file, and the places in it where an engine or a carrier is named."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from connectors.discovery.references import as_shell, variables_of
from connectors.discovery.subjects import Subject
from connectors.formats.comments import Comments
from connectors.formats.variables import Variables

T = TypeVar("T")

# How far a rule looks along a line, so that a huge line costs no more than a short one.
REACH = 300
IN_FILE_NAME = -1
_MOST_SITES, _MOST_EXPRESSIONS = 5000, 200

VERSION = r"(?:[0-9]+:)?(?:(?:release|rust|docker)-)?(?:v?[0-9]+\.[0-9]+|20[0-9]{6}|v[0-9]{2,3}(?![\w.]))[\w.+~-]*"
COMMIT = r"(?=[a-f]*[0-9])(?=[0-9]*[a-f])[0-9a-f]{7,40}"
FLOATING = r"latest|main|master|stable|nightly|edge|HEAD|\*"
_REFERENCE = r"\$\{[^{}\n]*\}|\$\(\w+\)|%\{\??\w+\}|\{\{[^{}\n]*\}\}|#?\{[\w.]*\}|%\[[0-9]\]"
# One part of an address, which may hold variables.
SEGMENT = rf"(?:{_REFERENCE}|[\w.+~$%-])+"
_VALUE = re.compile(f"{VERSION}|{COMMIT}|{FLOATING}")
_WORD = re.compile(r"x86_64|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+")
_COMMAND_END = re.compile(r"(?<!\\)(?<!\\\r)\n|&&|;")
_TOKEN = re.compile(r"[\w.-]*")


class TooManyNamesError(Exception):
    def __str__(self) -> str:
        return (
            "it names engines too often to be read as source: "
            f"the limit is {_MOST_SITES:,} times, or {_MOST_EXPRESSIONS} expressions with variables"
        )


def is_value(text: str) -> bool:
    return bool(_VALUE.fullmatch(text))


def within_limit(found: Iterable[T]) -> list[T]:
    if len(first := list(islice(found, _MOST_SITES + 1))) > _MOST_SITES:
        raise TooManyNamesError
    return first


class Candidate(NamedTuple):
    # IN_FILE_NAME, or where its value is written.
    position: int
    value: str
    # The role that its form implies, whatever the file is for.
    is_mention: bool = False
    is_library: bool = False
    # A download, which is one even in a manifest of libraries.
    is_download: bool = False
    # The variable that holds it, if it bears another program's name too.
    foreign_variable: str | None = None
    is_hint: bool = False
    is_image: bool = False


class SourceFile:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.comments = path, text, Comments(path, text)
        self._expanded: dict[str, list[str]] = {}
        self._places: dict[str, list[int]] = {}

    @cached_property
    def lowered(self) -> bytes:
        """One byte for each character, so that positions agree."""
        return self.text.encode("ascii", "replace").lower()

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        return array("L", chain([0], map(re.Match.end, re.finditer("\n", self.text))))

    @cached_property
    def _variables(self) -> Variables:
        return variables_of(self.text, self.comments)

    def line_of(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def lines_after(self, position: int, most: int) -> Iterator[tuple[int, str]]:
        """Each with its position, and without blank lines and comments."""
        first = self.line_of(position)
        return self._lines(self._line_starts[first : first + most])

    def lines_before(self, position: int, most: int) -> Iterator[tuple[int, str]]:
        """The nearest first."""
        own = self.line_of(position) - 1
        return self._lines(reversed(self._line_starts[max(own - most, 0) : own]))

    def _lines(self, starts: Iterable[int]) -> Iterator[tuple[int, str]]:
        for start in starts:
            line = self.rest_of_line(start)
            if line.strip() and not line.lstrip().startswith(("#", "//")):
                yield start, line

    def rest_of_line(self, position: int) -> str:
        return self.text[position : position + REACH].partition("\n")[0]

    def line_before(self, position: int) -> str:
        return self.text[max(position - REACH, 0) : position].rpartition("\n")[2]

    def command_span(self, position: int) -> tuple[int, int]:
        """Its line, with the lines that a backslash joins to it, as far as they belong to one command."""
        first, last = max(position - REACH, 0), min(position + REACH, len(self.text))
        start = max((each.end() for each in _COMMAND_END.finditer(self.text, first, position)), default=first)
        end = _COMMAND_END.search(self.text, position, last)
        return start, end.start() if end else last

    def command_around(self, position: int) -> str:
        start, end = self.command_span(position)
        return self.text[start:end].replace("\\\n", " ")

    def candidates(self, position: int, expression: str, accepts: Callable[[str], bool] = is_value) -> list[Candidate]:
        """The versions that an expression stands for, each at the place where it is written out."""
        expression = expression.strip("\"'`,;").replace("%2B", "+")
        if accepts(expression):
            return [Candidate(position, expression)]
        if expression not in self._expanded:
            if len(self._expanded) >= _MOST_EXPRESSIONS:
                raise TooManyNamesError
            # A digest or a commit may follow a tag.
            values = self._variables.values_of(as_shell(expression))
            self._expanded[expression] = [re.sub(r"@[\w:]+$", "", each) for each in values]
        return [
            Candidate(self._written_at(each, position), each) for each in self._expanded[expression] if accepts(each)
        ]

    def _written_at(self, value: str, used_at: int) -> int:
        """The last place before its use, or else the first."""
        if value not in self._places:
            number = re.escape(re.sub(r"^[a-z-]*(?=[0-9]+\.)", "", value))
            assignments = re.finditer(rf"""[-=:\s"'(\[,]v?{number}(?![\w.+-])""", self.text)
            self._places[value] = [each.end() - 1 for each in assignments if each.end() - 1 not in self.comments]
        places = self._places[value] or [used_at]
        return places[max(bisect_right(places, used_at + REACH) - 1, 0)]


def is_floating(value: str) -> bool:
    return not re.search("[0-9]", value) or value.endswith(("*", ".x")) or is_reference(value)


def is_reference(value: str) -> bool:
    """Whether it is a variable that its file does not set."""
    return bool(re.search(r"[$%{]", value))


def words_of(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


@dataclass(frozen=True)
class Site:
    """An identifier or a path segment that holds a name, such as `defaultRuncVersion`."""

    file: SourceFile
    subject: Subject
    start: int
    end: int
    # The parts of the identifier on either side of the name.
    prefix: str
    suffix: str
    is_abbreviated: bool = False

    @cached_property
    def left(self) -> str:
        return self.file.line_before(self.start)

    @cached_property
    def right(self) -> str:
        return self.file.rest_of_line(self.end)

    @property
    def token(self) -> str:
        return self.file.text[self.start : self.end]


def sites_in(file: SourceFile, subject: Subject) -> list[Site]:
    sites: dict[int, Site] = {}
    for name in (*subject.names, *subject.abbreviations):
        for start, end in within_limit(name.spans_in(file.text, file.lowered)):
            site = _site_at(file, subject, start, end, name in subject.abbreviations)
            sites.setdefault(site.start, site)
    return list(sites.values())


def numbers_before_name(file: SourceFile, subject: Subject) -> list[int]:
    return within_limit(end for name in subject.sought_names for end in name.after_numbers(file.lowered))


def _site_at(file: SourceFile, subject: Subject, start: int, end: int, is_abbreviated: bool) -> Site:
    text = file.text
    # The prefix is matched backwards, which takes one pass.
    prefix = _TOKEN.match(text[max(start - 80, 0) : start][::-1])
    suffix = _TOKEN.match(text[end : end + 80])
    left, right = prefix[0][::-1] if prefix else "", suffix[0] if suffix else ""
    return Site(file, subject, start - len(left), end + len(right), left, right, is_abbreviated)
