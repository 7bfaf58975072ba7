"""Everything known of the engines: their releases and their flaws, assembled from the sources' data."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import groupby
from operator import itemgetter

from models.advisories.record import Advisory
from models.errors import without_credentials
from models.flaws.flaw import Flaw, assemble
from models.flaws.future_dates import FutureDate, is_future, without_future_dates
from models.settings.names import all_names
from models.settings.schema import Settings
from models.sources import Batch, Holdings
from models.versions.history import Tag
from models.versions.lineage import Lineage, Release, StatedBuild
from models.versions.version import Version, parse_tag


@dataclass(frozen=True)
class Catalogue:
    lineages: dict[str, Lineage]
    release_dates: dict[str, dict[Version, date]]
    flaws: list[Flaw]
    future_dates: list[FutureDate]

    def active_flaws(self, engine: str) -> list[Flaw]:
        return [flaw for flaw in self.flaws if flaw.engine == engine and flaw.state == "active"]


def build_catalogue(
    records: Iterable[Advisory],
    holdings: Holdings,
    settings: Settings,
    today: date,
    counted_before: Container[tuple[str, str | None]] = (),
) -> Catalogue:
    batches = {name: holdings.of_engine(name) for name in settings.engines}
    dated = {name: _dated_releases(own, today) for name, own in batches.items()}
    lineages = {
        name: Lineage(
            name,
            engine.release_line_parts,
            tuple(sorted(dated[name])),
            tuple(proof for batch in batches[name] for proof in batch.commit_proofs),
            repo=without_credentials(engine.repo),
            names=tuple(sorted(all_names(name, engine))),
            stated_builds=tuple(
                StatedBuild(each.version, each.reason, each.contains) for each in settings.builds if each.engine == name
            ),
            fresh_until=_fresh_until(batches[name], settings, today),
            spellings=engine.spellings,
            program=next(iter(engine.binaries), None),
        )
        for name, engine in settings.engines.items()
    }
    records, future_dates = without_future_dates(records, today)
    future_dates += [each for name, own in batches.items() for each in _future_releases(name, own, today)]
    flaws = assemble(records, settings, lineages, counted_before)
    return Catalogue(
        {name: _with_named_versions(lineage, flaws) for name, lineage in lineages.items()},
        {name: {release.version: day for release, day in releases.items()} for name, releases in dated.items()},
        flaws,
        future_dates,
    )


def _stated_dates(batches: Sequence[Batch]) -> Iterator[tuple[Version, Tag, list[datetime]]]:
    """Each tag that is a version, with its dates, the most telling first."""
    published = {each.tag: each.published_at for batch in batches for each in batch.release_dates}
    for tag in (tag for batch in batches for tag in batch.tags):
        if version := parse_tag(tag.name):
            yield version, tag, [at for at in (published.get(tag.name), tag.tagged_at, tag.committed_at) if at]


def _dated_releases(batches: Sequence[Batch], today: date) -> dict[Release, date]:
    dated = [
        (version, next((at for at in moments if not is_future(at, today)), moments[0]), tag)
        for version, tag, moments in _stated_dates(batches)
    ]
    releases: dict[Release, date] = {}
    previous = min([today, *(at.date() for _, at, _ in dated)])
    for version, spellings in groupby(sorted(dated, key=lambda each: (*each[:2], each[2].name)), itemgetter(0)):
        # Where two tags spell one version, the earlier one released it.
        _, at, tag = next(spellings)
        # With no date to believe, it takes that of the version before it, so that no SLA clock waits for it.
        previous = previous if is_future(at, today) else at.date()
        releases[Release(version, tag.name, tag.commit, f"{tag.committed_at:%Y%m%d%H%M%S}")] = previous
    return releases


def _future_releases(engine: str, batches: Sequence[Batch], today: date) -> Iterator[FutureDate]:
    for _, tag, moments in _stated_dates(batches):
        if is_future(moments[0], today):
            has_other = not all(is_future(at, today) for at in moments)
            instead = "its tag or commit" if has_other else "the version before it"
            reason = (
                f"the release is dated {moments[0]:%Y-%m-%d}, which is in the future; it takes the date of {instead}"
            )
            yield FutureDate(tag.name, reason, engine)


def _fresh_until(batches: Sequence[Batch], settings: Settings, today: date) -> date:
    read_at = next((batch.data_through for batch in batches if batch.tags), None)
    if not read_at or is_future(read_at, today):
        return date.min
    return read_at.date() + timedelta(settings.sources.stale_after_days)


def _with_named_versions(lineage: Lineage, flaws: list[Flaw]) -> Lineage:
    own = [flaw.affected_versions for flaw in flaws if flaw.engine == lineage.engine]
    fixes = {fix for each in own for fix in each.fixes}
    ends = {end for each in own for interval in each.intervals for end in (interval.lower, interval.upper) if end}
    untagged = sorted(end for end in ends if end not in lineage.tagged and not end.is_dev)
    return replace(lineage, named_fixes=tuple(sorted(fixes)), named_bounds=tuple(untagged))
