"""`.pinlagignore`: the hits that a repository's owners say are no pins, each with a reason."""

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from connectors.discovery.trees import Tree
from connectors.formats.files import decode
from models.versions.spelling import UNSURE

FILE_NAME = ".pinlagignore"
FORM = "PATH NAME VERSION  # REASON"


class Dismissal(NamedTuple):
    # The file and the line that state it.
    source: str
    line: int
    # From the top of the tree. `*` stands for any text, here and in the value.
    path: str
    subject: str
    value: str
    reason: str

    @property
    def target(self) -> tuple[str, str, str]:
        return self.path, self.subject, self.value

    def covers(self, path: str, subject: str, value: str) -> bool:
        return subject == self.subject and _fits(path, self.path) and _fits(value.removesuffix(UNSURE), self.value)


def _fits(text: str, pattern: str) -> bool:
    return fnmatchcase(text, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def line_for(path: str, subject: str, value: str) -> str:
    return f"{shlex.join([path, subject, value])}  # REASON"


def dismissals_in(tree: Tree) -> list[Dismissal]:
    """A file with a faulty line dismisses nothing, and is told as unread."""
    dismissals: list[Dismissal] = []
    for source, content in tree.read([path for path in tree.paths if path.rpartition("/")[2] == FILE_NAME]):
        try:
            dismissals += list(_parsed(source, decode(content)))
        except ValueError as error:
            tree.unread[source] = str(error)
    return dismissals


def _parsed(source: str, text: str) -> Iterator[Dismissal]:
    for number, line in enumerate(text.splitlines(), start=1):
        target, *reason = re.split(r"(?:^|\s)#", line, maxsplit=1)
        if not target.strip():
            continue
        try:
            path, subject, value = shlex.split(target)
        except ValueError:
            raise ValueError(f"line {number} is not `{FORM}`") from None
        if (why := "".join(reason).strip()) in ("", "REASON"):
            raise ValueError(f"line {number} gives no reason after `#`")
        yield Dismissal(source, number, source.removesuffix(FILE_NAME) + path.removeprefix("./"), subject, value, why)
