"""Amazon's notes: for each Kubernetes version, an HTML table of packages with a column for each type of AMI."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from html.parser import HTMLParser

from connectors.release_notes.note import UnreadableNoteError, builds_in
from models.settings.carriers import Packaged
from models.versions.node_images import NodeImage

_Table = list[list[str]]
_HEADING = re.compile(r"(?m)^(?=#+ .*\bAMI Release v[0-9]{8})")
_MOST_COLUMNS = 100
# The first notes have one column for all three.
_FIRST_TYPES = ("AL2_x86_64", "AL2_ARM_64", "AL2_x86_64_GPU")


def notes_in(changelog: str) -> dict[str, str]:
    """By release, each with its heading. A release that is there twice has both."""
    notes: dict[str, str] = {}
    for section in _HEADING.split(changelog)[1:]:
        release = re.findall(r"AMI Release (v[0-9]{8})", section)[0]
        notes[release] = notes.get(release, "") + section
    return notes


class _Tables(HTMLParser):
    """A cell that spans columns is repeated in each. The notes leave some rows unclosed."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.tables: list[_Table] = []
        self._row: list[str] = []
        self._cell, self._span = "", 0
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self.tables.append([])
        elif tag == "tr" and self.tables:
            self._row = []
            self.tables[-1].append(self._row)
        elif tag in ("td", "th"):
            self._cell, self._span = "", min(int(dict(attrs).get("colspan") or 1), _MOST_COLUMNS)

    def handle_data(self, data: str) -> None:
        self._cell += data

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th"):
            self._row += [self._cell.strip()] * self._span


def read_note(release: NodeImage, text: str, wanted: Mapping[str, Packaged]) -> list[NodeImage]:
    """`release` has the name and the day."""
    try:
        tables = [rows for table in _Tables(text).tables if (rows := list(filter(None, table)))]
    except ValueError:
        raise UnreadableNoteError("a cell's colspan is no number") from None
    release = replace(release, is_withdrawn=bool(re.match(r"(?i)[# ]*\[(abandoned|recalled)", text)))
    images: list[NodeImage] = []
    sources: _Table = [[]]
    kubelets: list[str] = []
    for table in tables:
        if table[0][0] == "AMI Type":
            sources = table
        elif "Release version" in table[0]:
            if not (found := re.search(r"\b(1\.[0-9]{1,3}\.[0-9]{1,3})-[0-9]{8}\b", str(table))):
                raise UnreadableNoteError("a table of AMIs has no release version")
            kubelets.append(found[1])
        elif table[0][0] == "Package" and kubelets:
            images += _images(replace(release, kubelets=(kubelets[-1],)), table, sources, wanted)
    if not images or set(kubelets) != {image.kubelets[0] for image in images}:
        raise UnreadableNoteError("it lacks a table of packages")
    return images


def _images(release: NodeImage, table: _Table, sources: _Table, wanted: Mapping[str, Packaged]) -> Iterator[NodeImage]:
    header, *rows = table
    if any(len(row) != len(header) for row in rows):
        raise UnreadableNoteError("a row of packages does not fit its table's columns")
    for column, title in enumerate(header[1:], start=1):
        packages = [(row[0], row[column]) for row in rows if row[column] != "—"]
        kernel = next((version for name, version in packages if re.fullmatch(r"kernel[0-9.]*", name)), None)
        for variant in _FIRST_TYPES if title == "Version" else [title]:
            if not (system := re.match(r"AL([0-9]+)_", variant)):
                raise UnreadableNoteError(f"the column {variant[:40]!r} is no type of AMI")
            yield replace(
                release,
                variants=(variant,),
                distro=f"amazonlinux:{system[1]}",
                os_build=_os_build(sources, variant, int(release.kubelets[0].split(".")[1])),
                kernel=kernel,
                builds=builds_in(packages, variant, wanted),
            )


def _os_build(sources: _Table, variant: str, minor: int) -> str | None:
    """From the name of the AMI that it was built on. A column may be for some Kubernetes versions: `1.33 - 1.35`."""
    row = next((row for row in sources[1:] if row[0] == variant), [])
    for title, name in zip(sources[0], row, strict=False):
        minors = [int(each) for each in re.findall(r"\b1\.([0-9]{1,3})", title)] or [minor]
        if minors[0] <= minor <= minors[-1] and (build := re.search(r"-([0-9]+\.[0-9]+\.[0-9]{8})\.", name)):
            return build[1]
    return None
