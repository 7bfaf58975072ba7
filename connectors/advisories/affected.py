"""The `affected` list of CVE JSON 5, which NVD's records copy."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from models.advisories.record import NOT_KNOWN_FOR, Origin, VersionClaim
from models.versions.ranges import UnreadableRangeError, complement, parse_range, range_text, says_nothing
from models.versions.version import Version, is_commit, parse_version


@dataclass(frozen=True)
class _Stretch:
    """Versions with one status: from `start` (empty: the first) to `end` (empty: only `start`; `*`: all later)."""

    status: str
    start: str
    end: str = ""
    sign: str = "<"

    @property
    def range(self) -> str:
        if not self.end:
            return self.start
        return range_text(self.start, self.sign, "" if self.end == "*" else self.end)

    @property
    def is_by_commit(self) -> bool:
        return is_commit(self.start) or is_commit(self.end)


def claims(affected: Iterable[dict[str, Any]], origin: Origin) -> Iterator[VersionClaim]:
    for entry in affected:
        product, package = (_said(entry.get(key)) for key in ("product", "packageName"))
        about = {"origin": origin, "product": product, "package": package, "repo": entry.get("repo") or ""}
        default = str(entry.get("defaultStatus")).strip().lower()
        stretches = [each for version in entry.get("versions") or [] for each in _stretches(version)]
        named = [each for each in stretches if each.range and not each.is_by_commit]
        commits = [each for each in stretches if each.is_by_commit and each.status == "affected" and each.end]
        clean = [each for each in named if each.status == "unaffected"]
        ranges = [each.range for each in named if each.status == "affected"]
        doubted = [each.range for each in named if each.status not in ("affected", "unaffected")]
        if default == "affected" and (named or not commits):
            # A single unaffected version is a named fix, and leaves the rest of the range whole.
            ranges, doubted = _all_but([each.range for each in clean if each.end]), []
        elif default == "unknown" and named and origin == "cna":  # CISA's additions all have this default
            first_after = [each.end for each in named if each.sign == "<" and parse_version(each.end)]
            doubted += _all_but([*(each.range for each in named), *first_after])
        yield VersionClaim(
            **about,
            # A CNA that lists nothing but fixed versions still names its product.
            is_affected=bool(stretches) or default != "unaffected",
            ranges=(*ranges, *(NOT_KNOWN_FOR + each for each in doubted)),
            fix_commits=tuple(each.end for each in commits if is_commit(each.end) and each.sign == "<"),
            introducing_commits=tuple(each.start for each in commits if is_commit(each.start)),
        )
        if fixes := tuple(each.start for each in clean if each.start and (not each.end or each.end.endswith("*"))):
            yield VersionClaim(**about, fixes=fixes)


def _said(value: Any) -> str:
    return "" if value is None or says_nothing(str(value)) else str(value).strip()


def _stretches(version: dict[str, Any]) -> Iterator[_Stretch]:
    """Splits a version entry at each point where its `changes` list switches the status."""
    below = _said(version.get("lessThan"))
    sign = "<" if below else "<="
    start, end = _said(version.get("version")), below or _said(version.get("lessThanOrEqual"))
    # Many CNAs repeat the upper bound as the version when they know no lower one.
    if start == "0" or (end and start in ("*", end)):
        start = ""
    status = _said(version.get("status", "affected")).lower()
    for change in sorted(version.get("changes") or [], key=lambda each: parse_version(each["at"]) or Version(())):
        yield _Stretch(status, start, change["at"])
        status, start, end = change["status"].lower(), change["at"], end or "*"
    yield _Stretch(status, start, end, sign)


def _all_but(ranges: list[str]) -> list[str]:
    try:
        return [str(each) for each in complement(interval for text in ranges for interval in parse_range(text))]
    except UnreadableRangeError:
        return [f"all but {'; '.join(ranges)}"]
