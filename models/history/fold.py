"""The fold: from sightings, verdicts and the terms in force to periods.

It takes it that nothing more will be seen, so the last periods say when what is open today will be late.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from models.history.clock import FOREVER, Day, Reading
from models.history.episodes import Episode, Span, episodes_of, returns
from models.history.facts import (
    Accepted,
    Build,
    Change,
    Ending,
    Flaw,
    Move,
    Period,
    State,
    Stretch,
    Subject,
    Term,
    Track,
)

_IN_SIGHT = ("open", "breached", "accepted")


def fold(
    stretches: Sequence[Stretch], moves: Iterable[Move], flaws: Iterable[Flaw], subjects: Mapping[Track, Subject]
) -> Iterator[Period]:
    by_build: defaultdict[Build, list[Stretch]] = defaultdict(list)
    for each in stretches:
        by_build[each.build].append(each)
    ordered = sorted([*moves, *returns(stretches)], key=attrgetter("day"))
    for flaw in flaws:
        for track, episodes in episodes_of(flaw, by_build, ordered).items():
            for holder in subjects[track].terms:
                for episode in episodes:
                    yield from _Walk(flaw, track, holder, episode, subjects).periods()


def _term_on(terms: Sequence[Term], day: Day) -> Term:
    return next(term for term in reversed(terms) if term.starts_on <= day)


@dataclass(slots=True)
class _Part:
    """What the walk remembers of one owner's part of an episode."""

    # The state of its last period. None where it was not open, or not watched.
    state: State | None = None
    is_open: bool = False
    has_opened: bool = False
    # Whether its last hosts that were known to be exposed were lost, and so never seen fixed.
    is_lost: bool = False


class _Stop(NamedTuple):
    """What holds for all owners from one day on which something may change up to the next."""

    day: Day
    until: Day
    term: Term
    reading: Reading
    # By named host: whether the acceptance in force is backdated.
    accepted: Mapping[str, bool]
    seen_on: Day | None
    # The owners who get the exposure today from another pool or owner.
    receivers: set[str | None]


class _Heir(NamedTuple):
    subject: str | None = None
    track: str | None = None
    owner: str | None = None


_NO_HEIR = _Heir()


@dataclass(slots=True)
class _Walk:
    """Goes through an episode, stopping on each day on which something may change."""

    flaw: Flaw
    track: Track
    holder: str
    episode: Episode
    subjects: Mapping[Track, Subject]
    parts: defaultdict[str | None, _Part] = field(default_factory=lambda: defaultdict(_Part))

    def periods(self) -> Iterator[Period]:
        flaw, episode, subject = self.flaw, self.episode, self.subjects[self.track]
        terms, accepted = subject.terms[self.holder], subject.accepted.get(flaw.vuln, ())
        days = self._turning_days(terms, accepted)
        while (day := days.pop()) < FOREVER:
            term = _term_on(terms, day)
            reading = episode.clock_on(day).read(day, flaw.limits[term.policy_id], flaw.exploited_on)
            if reading.is_ticking and reading.due is not None and day <= reading.due < days[-1] - 1:
                days.append(reading.due + 1)
            by_owner: dict[str | None, list[Span]] = {owner: [] for owner, part in self.parts.items() if part.is_open}
            seen_on = 0
            for span in episode.spans:
                if span.starts_on <= day <= span.ends_on:
                    by_owner.setdefault(span.owner or term.default_owner, []).append(span)
                    if span.ends_on > day and span.verdict != "unknown":
                        seen_on = max(seen_on, span.seen_on or 0)
            receivers = {
                self._owner(each.target, each.target_owner, day) for each in episode.arrivals if each.day == day
            }
            if not all(by_owner.values()):  # the settings have given the subject to another owner
                receivers.add(term.default_owner)
            in_force = {each.named_host: each.is_backdated for each in accepted if each.starts_on <= day < each.ends_on}
            stop = _Stop(day, days[-1], term, reading, in_force, seen_on or None, receivers)
            for owner, spans in by_owner.items():
                yield self._period(stop, owner, spans)

    def _turning_days(self, terms: Sequence[Term], accepted: Sequence[Accepted]) -> list[Day]:
        """The latest first. A deadline is added when the walk knows it."""
        episode = self.episode
        days = {self.flaw.exploited_on or FOREVER, *[term.starts_on for term in terms]}
        for each in episode.spans:
            days.update((each.starts_on, each.ends_on, each.fix_available_on or FOREVER, each.watched_from))
        days.update([day for each in accepted for day in (each.starts_on, each.ends_on)])
        days.update([day for day, _ in episode.clocks])
        return [FOREVER, *sorted([day for day in days if episode.starts_on <= day <= episode.ends_on], reverse=True)]

    def _period(self, stop: _Stop, owner: str | None, spans: Sequence[Span]) -> Period:
        """`spans` are the owner's that go on after the day, or end on it."""
        day, term, part, changes = stop.day, stop.term, self.parts[owner], list[Change]()
        if watched := [span for span in spans if span.watched_from <= day]:
            spans = watched
        elif spans:
            term = term._replace(is_watched=False)
        if known := [span for span in spans if span.verdict != "unknown"]:
            part.is_lost = any(span.is_lost for span in known)
            if term.is_watched and not part.has_opened and not all(span.is_missing for span in known):
                part.has_opened = True
                changes += [] if owner in stop.receivers and day > self.flaw.known_from else ["opened"]
        # An exposure that arrives out of sight has opened elsewhere, and its ending counts here.
        part.has_opened |= term.is_watched and owner in stop.receivers and stop.reading.days_open is not None
        covered = [span for span in spans if span.ends_on > day and span.named_host in stop.accepted]
        owed = [span for span in spans if span.ends_on > day and span.named_host not in stop.accepted]
        state: State | Ending
        heir = _NO_HEIR
        if covered or owed:
            state = _state(owed, covered, stop.reading)
            heir = self._heir(owner, day) if state == "out_of_sight" else heir
            shown = state if term.is_watched else None
            was_late = owner in stop.receivers and not part.is_open and (stop.reading.days_over or 0) > 1
            changes += _changes("breached" if was_late else "open" if changes else part.state, shown)
            part.state, part.is_open = shown, True
        else:
            heir = self._heir(owner, day) if spans else _Heir(*self.track, term.default_owner)
            state = _ending(owner, heir, is_lost=part.is_lost or any(span.is_lost for span in spans))
            changes += [state] if part.has_opened and term.is_watched else []
            part.state, part.is_open = None, False
        verdict = min([span.verdict for span in owed if not span.is_missing], default=None)
        is_backdated = any(stop.accepted[span.named_host] for span in covered if span.verdict != "unknown")
        exposure = (*self.track, self.holder, owner, self.flaw.flaw_id)
        standing = (day, stop.until if part.is_open else day, state, changes, verdict, is_backdated, stop.seen_on)
        terms = (term.is_watched, term.is_own, self.flaw.limits[term.policy_id].warn_days)
        return Period._make(exposure + standing + terms + stop.reading + heir)

    def _owner(self, track: Track, own_owner: str | None, day: Day) -> str | None:
        return own_owner or _term_on(self.subjects[track].terms[track.subject], day).default_owner

    def _heir(self, owner: str | None, day: Day) -> _Heir:
        """Where the flaw went with the hosts that left today, or that are missing."""
        for move in self.episode.departures:
            if move.left_on <= day <= move.day and self._owner(move.source, move.source_owner, day) == owner:
                heir = _Heir(*move.target, self._owner(move.target, move.target_owner, move.day))
                if heir != (*self.track, owner):
                    return heir
        return _NO_HEIR


def _state(owed: Sequence[Span], covered: Sequence[Span], reading: Reading) -> State:
    """`covered` are the spans whose risk is accepted, and `owed` the others."""
    if exposed := [span for span in owed if span.verdict != "unknown"]:
        if all(span.is_missing for span in exposed):
            return "out_of_sight"
        return "breached" if (reading.days_over or 0) > 0 else "open"
    return "accepted" if any(span.verdict != "unknown" and not span.is_missing for span in covered) else "unknown"


def _changes(before: State | None, after: State | None) -> list[Change]:
    if after not in _IN_SIGHT:
        return ["out_of_sight"] if before in _IN_SIGHT else []
    return [after] if after in ("breached", "accepted") and after != before else []


def _ending(owner: str | None, heir: _Heir, *, is_lost: bool) -> Ending:
    if heir.subject:
        return "moved" if heir.owner == owner else "handed_over"
    return "removed" if is_lost else "closed"
