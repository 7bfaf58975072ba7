"""Version ranges and lists of fixes, as databases write them and as maintainers type them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from models.versions.version import Version, is_commit, parse_version

_VERSION = r"v?[0-9][\w.~*-]*"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"≤|=<", "<="),
        (r"≥|=>", ">="),
        (rf"({_VERSION}) ?<(=?) ?(?:version|x|v) ?(?=<)", r">\2\1 "),
        (rf"({_VERSION}) ?<(=?) ?(?=,|;|$)", r">\2\1"),
        (r"\b(?:all )?(?:versions?|releases?)\b[ -]?(?=.*[0-9])", ""),
        (r"\bup to(?: and including)?\b", " through "),
        (r"\b(?:(?:to )?before|prior to|earlier than|older than)\b", "<"),
        (r"\b(?:from|since)\b", ">="),
        (r"[\u2013\u2014]| - |\b(?:through|thru|to)\b", " <= "),
        (rf"({_VERSION}) (?:and|or) (?:earlier|below|older|prior|lower)\b", r",<=\1"),
        (rf"(?:>= ?)?({_VERSION})(?:\+(?!\w)| (?:and|or) (?:later|above|newer|higher)\b)", r">=\1"),
        (r"\b(?:and|or)\b|&&|\|\||;", ","),
    ]
]
_TOKEN = re.compile(rf" ?(?:(?P<comma>,)|(?P<sign>[<>]=?|==?)? ?(?P<version>{_VERSION}))")
_WILDCARD = re.compile(r"v?([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})\.[x*]")
_EVERYTHING = {"*", "all", "any", "all versions"}
_NOTHING_SAID = {"", "-", "n/a", "na", "none", "tbd", "unknown", "unspecified"}
_LONGEST_TEXT = 2000


class UnreadableRangeError(ValueError):
    pass


@dataclass(frozen=True)
class Interval:
    lower: Version | None = None
    upper: Version | None = None
    includes_lower: bool = True
    includes_upper: bool = False

    def __contains__(self, version: Version) -> bool:
        return not self.starts_after(version) and not self.ends_before(version)

    def __str__(self) -> str:
        if self.is_single:
            return f"= {self.lower}"
        lower = self.lower and f"{'>=' if self.includes_lower else '>'} {self.lower}"
        upper = self.upper and f"{'<=' if self.includes_upper else '<'} {self.upper}"
        return ", ".join(bound for bound in (lower, upper) if bound) or "*"

    @property
    def is_single(self) -> bool:
        return self.lower is not None and self.lower == self.upper

    def starts_after(self, version: Version) -> bool:
        if self.lower is None:
            return False
        return version < self.lower or (version == self.lower and not self.includes_lower)

    def ends_before(self, version: Version) -> bool:
        if self.upper is None:
            return False
        return version > self.upper or (version == self.upper and not self.includes_upper)


def says_nothing(text: str) -> bool:
    return text.strip().lower() in _NOTHING_SAID


def range_text(start: str | None, sign: str, end: str | None) -> str:
    """A database's bounds as `parse_range` reads them. An empty one is open."""
    return ", ".join(filter(None, [start and f">= {start}", end and f"{sign} {end}"])) or "*"


@lru_cache(maxsize=8192)
def parse_range(text: str) -> tuple[Interval, ...]:
    """Read a range. A lower bound pairs with the upper bound after it; any other comma means "or"."""
    if text.strip().lower() in _EVERYTHING:
        return (Interval(),)
    intervals: list[Interval] = []
    for sign, word, follows_comma in _comparisons(text):
        last = intervals[-1] if intervals else None
        if sign.startswith(">"):
            lower = _version(word)
            is_floor = lower.is_zero and not lower.stamp
            intervals.append(Interval() if is_floor else Interval(lower, includes_lower=sign == ">="))
        elif not sign.startswith("<"):
            intervals.append(_single(word))
        elif last and (last.upper is None or (last.is_single and not follows_comma)):
            intervals[-1] = _ending(last, sign, word)
        else:
            intervals.append(_ending(Interval(), sign, word))
    intervals = _with_reversed_pair_joined(intervals)
    if not intervals or any(each.lower and each.ends_before(each.lower) for each in intervals):
        raise UnreadableRangeError(text)
    return tuple(intervals)


@lru_cache(maxsize=8192)
def parse_fixes(text: str) -> tuple[Version, ...]:
    """Read a list of fixed versions such as `1.14.4 and 1.15.1` or `>=1.16.0`."""
    comparisons = list(_comparisons(text))
    if not comparisons or any(sign not in ("", "=", "==", ">=") for sign, _, _ in comparisons):
        raise UnreadableRangeError(text)
    return tuple(_version(word) for _, word, _ in comparisons)


def _comparisons(text: str) -> Iterator[tuple[str, str, bool]]:
    if len(text) > _LONGEST_TEXT:
        raise UnreadableRangeError(text[:40])
    plain = " ".join(text.lower().replace("\n", ",").replace("`", "").split()).rstrip(".")
    for pattern, replacement in _REWRITES:
        plain = pattern.sub(replacement, plain)
    plain = " ".join(plain.split())
    position, follows_comma = 0, False
    while position < len(plain):
        if not (token := _TOKEN.match(plain, position)):
            raise UnreadableRangeError(text)
        if token["version"]:
            yield token["sign"] or "", token["version"], follows_comma
        position, follows_comma = token.end(), bool(token["comma"])


def _version(word: str) -> Version:
    if is_commit(word) or not (version := parse_version(word)):
        raise UnreadableRangeError(word)
    return version


def _single(word: str) -> Interval:
    if wildcard := _WILDCARD.fullmatch(word):
        line = tuple(map(int, wildcard[1].split(".")))
        return Interval(Version.start_of(line), start_after(line))
    version = _version(word)
    return Interval(version, version, includes_upper=True)


def _ending(interval: Interval, sign: str, word: str) -> Interval:
    if _WILDCARD.fullmatch(word):  # CVE JSON's way to say "the rest of this line"
        return replace(interval, upper=_single(word).upper, includes_upper=False)
    return replace(interval, upper=_version(word), includes_upper=sign == "<=")


def complement(intervals: Iterable[Interval]) -> list[Interval]:
    gaps, rest = [], Interval()
    for each in sorted(intervals, key=lambda interval: (interval.lower or Version(()), not interval.includes_lower)):
        if each.lower and (rest.lower is None or rest.lower < each.lower):
            gaps.append(replace(rest, upper=each.lower, includes_upper=not each.includes_lower))
        if each.upper is None:
            return gaps
        if rest.lower is None or (rest.lower, not rest.includes_lower) <= (each.upper, each.includes_upper):
            rest = Interval(each.upper, includes_lower=not each.includes_upper)
    return [*gaps, rest]


def start_after(line: tuple[int, ...]) -> Version:
    """The lowest version of the next release line."""
    return Version.start_of((*line[:-1], line[-1] + 1))


def _with_reversed_pair_joined(intervals: list[Interval]) -> list[Interval]:
    """`< 2.0, >= 1.0` is one interval: read as two, it would hold every version."""
    match intervals:
        case [Interval(lower=None, upper=Version()) as below, Interval(Version() as lower, None) as above]:
            if lower in below:
                return [replace(below, lower=lower, includes_lower=above.includes_lower)]
    return intervals
