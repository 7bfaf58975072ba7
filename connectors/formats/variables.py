"""Fills in the variables and constants that a value names, from assignments in the same file."""

import re
from collections.abc import Iterator

from connectors.formats.comments import Comments

_LONGEST_CHAIN, _MOST_VALUES, _LONGEST_VALUE = 8, 32, 10_000
_REFERENCE = re.compile(
    r"\$\{(?P<braced>\w+)(?::?[-=](?P<default>[^{}]*))?\}"  # shell, Dockerfile
    r"|\$\((?P<make>\w+)\)|\$(?P<bare>[A-Za-z_]\w*)|%\{\??(?P<rpm>\w+)\}"
    r"""|\{\{-? *(?P<jinja>\w+) *(?:\| *default\( *["']?(?P<fallback>[^"')]*)["']? *\) *)?-?\}\}"""
)
_CONSTANT = re.compile(r"[A-Za-z_]\w*")
_VALUE = r"""(?:"(?P<double>[^"\n]*)"|'(?P<single>[^'\n]*)'|(?P<plain>(?:\{\{[^\n}]*\}\}|[^\s"',;])++))"""


class Variables:
    def __init__(self, text: str, comments: Comments) -> None:
        self._text, self._comments = text, comments
        self._written: dict[str, list[str]] = {}

    def values_of(self, value: str, following: tuple[str, ...] = ()) -> list[str]:
        """One value for each assignment. A reference that cannot be followed stays as it is written."""
        value = value.strip().strip("\"'")
        if len(following) > _LONGEST_CHAIN or len(value) > _LONGEST_VALUE:
            return [value]
        if _CONSTANT.fullmatch(value):
            return self._assigned(value, following) or [value]
        if not (reference := _REFERENCE.search(value)):
            return [value]
        name = next(filter(None, reference.group("braced", "make", "bare", "rpm", "jinja")))
        default = reference["default"] or reference["fallback"]
        heads = self._assigned(name, following) or (self.values_of(default, following) if default else [reference[0]])
        rest = value[reference.end() :]
        tails = self.values_of(rest, (*following, "")) if _REFERENCE.search(rest) else [rest]
        if max(map(len, heads)) + max(map(len, tails)) > _LONGEST_VALUE:  # variables that multiply one another
            return [value]
        filled = list(dict.fromkeys(value[: reference.start()] + head + tail for head in heads for tail in tails))
        return filled if len(filled) <= _MOST_VALUES else [value]

    def _assigned(self, name: str, following: tuple[str, ...]) -> list[str]:
        if name in following:  # as in X=${X:-1.0}
            return []
        if name not in self._written:
            self._written[name] = list(dict.fromkeys(self._assignments(name)))
        values = self._written[name]
        if len(values) > _MOST_VALUES >> len(following) // 2:  # too many to be one version
            return []
        return list(dict.fromkeys(each for value in values for each in self.values_of(value, (*following, name))))

    def _assignments(self, name: str) -> Iterator[str]:
        typed = r"""["']?(?:[ \t:]+[\w&]+)?[ \t]*[:?]?=(?!=)"""
        assignment = (
            rf"(?m)(?:(?<![\w.${{-]){name}{typed}|^[ \t-]*{name}:(?=[ \t])|^%(?:global|define)[ \t]+{name}(?=[ \t]))"
            rf"[ \t]*{_VALUE}"
        )
        for found in re.finditer(assignment, self._text):
            if found.start() not in self._comments and (value := found["double"] or found["single"] or found["plain"]):
                yield value
