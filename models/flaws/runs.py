"""One flaw's verdicts on all of an engine's releases, at the cost of judging a few.

A verdict changes only at a range's bounds, a fix, the ends of a fix's line, or a release that a commit's proof or its
date sets apart. So the versions between two such boundaries are a run, and one of them is judged for all.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from models.flaws.affected import AffectedVersions
from models.flaws.verdicts import Judgement, judge_release, tagged_before_the_fix
from models.versions.lineage import Lineage
from models.versions.version import Version, parse_tag

# Where a run starts: a version, or a tuple that sorts between two.
_Boundary = tuple[Any, ...]


class Run(NamedTuple):
    positions: range
    judgement: Judgement


class ReleaseVerdicts:
    """Gives what `judge_release` gives."""

    def __init__(self, affected: AffectedVersions, lineage: Lineage) -> None:
        self.affected, self.lineage = affected, lineage
        self._boundaries = sorted({*_by_names(affected, lineage), *_by_commits(affected, lineage)})
        self._judged: dict[int, Judgement] = {}

    def of(self, version: Version) -> Judgement:
        run = bisect_right(self._boundaries, version)
        if run not in self._judged:
            self._judged[run] = judge_release(version, self.affected, self.lineage)
        return self._judged[run]

    def edges(self, versions: Sequence[Version]) -> set[int]:
        """The positions in these sorted versions at which a run starts or stops."""
        return {0, len(versions), *(bisect_left(versions, each) for each in self._boundaries)}

    def runs(self, versions: Sequence[Version]) -> list[Run]:
        edges = pairwise(sorted(self.edges(versions)))
        return [Run(range(start, stop), self.of(versions[start])) for start, stop in edges]


def _after(version: Version) -> _Boundary:
    return (*version, 0)


def _start_of(numbers: tuple[int, ...]) -> _Boundary:
    """Below every version that begins with these numbers, pre-releases too."""
    return (numbers,)


def _by_names(affected: AffectedVersions, lineage: Lineage) -> Iterator[_Boundary]:
    for interval in (*affected.intervals, *affected.doubted):
        if interval.lower:
            yield interval.lower if interval.includes_lower else _after(interval.lower)
            yield _start_of(interval.lower.numbers)
        if interval.upper:
            yield _after(interval.upper) if interval.includes_upper else interval.upper
    yield from affected.fixes
    for line in (each.line(lineage.line_parts) for each in affected.named_versions):
        yield from (_start_of(line), _start_of((*line[:-1], line[-1] + 1)))
    for version in tagged_before_the_fix(affected, lineage):
        yield from (version, _after(version))


def _by_commits(affected: AffectedVersions, lineage: Lineage) -> Iterator[_Boundary]:
    if not affected.fix_commits:
        return
    if lineage.releases:
        yield _after(lineage.releases[-1].version)
    for proof in filter(None, map(lineage.proof_of, (*affected.fix_commits, *affected.introducing_commits))):
        if first := parse_tag(proof.first_release or ""):
            yield first
        for version in filter(None, map(parse_tag, proof.lacking)):
            yield from (version, _after(version))
