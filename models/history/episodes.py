"""Joins the days on which a track had a flaw into episodes, and gives each its clock."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from models.history.clock import FOREVER, Clock, Day, joined
from models.history.facts import Build, Flaw, Move, Stretch, Track


class Span(NamedTuple):
    """Stretches that touch, and that are alike as far as one flaw goes."""

    starts_on: Day
    ends_on: Day
    seen_on: Day | None
    is_lost: bool
    owner: str | None
    named_host: str
    is_missing: bool
    verdict: str
    fix_available_on: Day | None
    watched_from: Day

    @property
    def fixable_from(self) -> Day:
        return FOREVER if self.fix_available_on is None else max(self.fix_available_on, self.watched_from)


@dataclass(slots=True)
class Episode:
    """Days in a row on which some host of a track had the flaw, or may have had it."""

    starts_on: Day
    ends_on: Day
    spans: list[Span]
    # Each holds from its day on. There is more than one where hosts brought a longer clock with them.
    clocks: list[tuple[Day, Clock]] = field(default_factory=list)
    # The moves that took the flaw to another pool or owner, and those that brought it here.
    departures: list[Move] = field(default_factory=list)
    arrivals: list[Move] = field(default_factory=list)

    def has(self, owner: str | None, day: Day) -> bool:
        """Whether hosts of that owner have the flaw after that day, or came with it on that day."""
        return any(s.owner == owner and (s.starts_on == day or s.starts_on < day < s.ends_on) for s in self.spans)

    def clock_on(self, day: Day) -> Clock:
        return next(clock for since, clock in reversed(self.clocks) if since <= day)


def episodes_of(
    flaw: Flaw, stretches: Mapping[Build, Sequence[Stretch]], moves: Sequence[Move]
) -> dict[Track, list[Episode]]:
    """`moves` are in the order of their days, since a clock can pass through several pools."""
    spans: defaultdict[Track, list[Span]] = defaultdict(list)
    for build, (verdict, fix_available_on, clear_from, watched_from) in flaw.findings.items():
        for each in stretches.get(build, ()):
            first, end = max(each.starts_on, flaw.known_from), min(each.ends_on, clear_from or FOREVER)
            if first <= end:
                traits = (each.owner, each.named_host, each.is_missing, verdict, fix_available_on, watched_from)
                spans[each.track].append(Span(first, end, each.seen_on, bool(each.lost), *traits))
    episodes = {track: _episodes(own) for track, own in spans.items()}
    for move in moves:
        if (move.arrived or move.left) in flaw.findings:
            _follow(move, flaw, episodes.get(move.source, ()), episodes.get(move.target, ()))
    return episodes


def _episodes(spans: list[Span]) -> list[Episode]:
    episodes: list[Episode] = []
    for span in _merged(spans):
        if episodes and span.starts_on <= episodes[-1].ends_on:
            episodes[-1].spans.append(span)
            episodes[-1].ends_on = max(episodes[-1].ends_on, span.ends_on)
        else:
            episodes.append(Episode(span.starts_on, span.ends_on, [span]))
    for episode in episodes:
        episode.clocks.append((0, _clock(episode.spans)))
    return episodes


def _merged(spans: list[Span]) -> list[Span]:
    """In the order of their first days. Merging keeps the fold's work from growing with a pool's versions."""
    merged: list[Span] = []
    latest: dict[tuple[object, ...], int] = {}
    for span in sorted(spans, key=attrgetter("starts_on")):
        position = latest.get(traits := span[4:])
        if position is None or merged[position].ends_on < span.starts_on:
            latest[traits] = len(merged)
            merged.append(span)
        elif (held := merged[position]).ends_on <= span.ends_on:
            is_lost = span.is_lost or (held.is_lost and held.ends_on == span.ends_on)
            seen_on = max(held.seen_on or 0, span.seen_on or 0) or None
            merged[position] = Span._make((held.starts_on, span.ends_on, seen_on, is_lost, *traits))
    return merged


def _clock(spans: Iterable[Span]) -> Clock:
    """It stands still while no version is known, and goes on while known hosts are missing."""
    exposed = [span for span in spans if span.verdict != "unknown"]
    fixable = [
        (max(span.starts_on, span.fixable_from), span.ends_on)
        for span in exposed
        if span.fix_available_on is not None and span.fixable_from <= span.ends_on
    ]
    return Clock(joined([span[:2] for span in exposed]), joined(fixable))


def _follow(move: Move, flaw: Flaw, sources: Sequence[Episode], targets: Sequence[Episode]) -> None:
    """Gives the target the clock that the hosts bring, if that is further along than its own."""
    if not (target := next((each for each in targets if each.has(move.target_owner, move.day)), None)):
        return
    before = [each for each in sources if each.starts_on <= move.left_on]
    source = before[-1] if before and before[-1].ends_on >= move.left_on and move.left in flaw.findings else None
    if source and (move.source, move.source_owner) != (move.target, move.target_owner):
        source.departures.append(move)
        target.arrivals.append(move)
    brought = [_own_days(move, flaw)] if move.past else []
    if source and not move.arrived:  # the pool itself has moved, or is back, so the days between count too
        clock, gap = source.clock_on(move.day).between(0, move.day), ((move.left_on, move.day),)
        brought.append(clock.plus(Clock(*(gap if runs and runs[-1][1] >= move.left_on else () for runs in clock))))
    # A known host that is exposed again goes on with its pool's last clock.
    is_relapse = move.arrived and move.source == move.target and target.starts_on == move.day
    if is_relapse and (earlier := [each for each in sources if each.ends_on < move.day]):
        brought.append(earlier[-1].clock_on(move.day))
    for clock in brought:
        own = target.clock_on(move.day)
        if (clock := clock.plus(own.between(move.day))).length(move.day) > own.length(move.day):
            target.clocks.append((move.day, clock))


def _own_days(move: Move, flaw: Flaw) -> Clock:
    """Single hosts must not make a pool late with days from before their own time."""
    return _clock(
        Span(max(first, flaw.known_from), end, None, False, None, "", False, *found[:2], found.watched_from)
        for build, first, end in move.past
        if (found := flaw.findings.get(build)) and end >= flaw.known_from
    )


def returns(stretches: Iterable[Stretch]) -> Iterator[Move]:
    """A pool that had no host at all for a while, and has some again, goes on where it was."""
    by_track: defaultdict[Track, list[Stretch]] = defaultdict(list)
    for each in stretches:
        by_track[each.track].append(each)
    for track, own in by_track.items():
        if lost := [each for each in own if each.lost == "missing"]:
            runs = joined((each.starts_on, each.ends_on) for each in own)
            back_on = {end: start for (_, end), (start, _) in pairwise(runs)}
            for each in lost:
                if each.ends_on in back_on:
                    yield Move(track, each.owner, each.build, each.ends_on, track, each.owner, back_on[each.ends_on])
