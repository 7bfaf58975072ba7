"""What the fold takes, and the periods that it gives."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from models.history.clock import Day, Limits


class Track(NamedTuple):
    """What has SLA clocks of its own: a pool of an inventory, or one place of a product's pin."""

    subject: str
    key: str


# A build, and the one that was there before it if this one has no verdict on some flaw. Otherwise that is 0.
Build = tuple[int, int]


class Stretch(NamedTuple):
    """Days in a row on which one owner's hosts in a track ran one build, however many hosts came and went."""

    track: Track
    # None: whoever owns the subject on the day.
    owner: str | None
    # Empty, unless an acceptance names this one host.
    named_host: str
    build: Build
    starts_on: Day
    ends_on: Day
    # The last day on which pinlag saw them.
    seen_on: Day | None = None
    # On these days they were not listed, and were expected back.
    is_missing: bool = False
    # How the last of them left, if nothing took its place: it stayed "missing", or the user "removed" it.
    lost: Literal["missing", "removed"] | None = None


class Move(NamedTuple):
    """Hosts left one build on `left_on`. On `day` they, or the hosts that replaced them, were in `target`."""

    source: Track
    source_owner: str | None
    left: Build
    left_on: Day
    target: Track
    target_owner: str | None
    day: Day
    # Where they are the same hosts: the build that they have now.
    arrived: Build | None = None
    # Where they changed pool or rolled back: each build that they have had, with its first day and its end.
    past: Sequence[tuple[Build, Day, Day]] = ()


class Finding(NamedTuple):
    """A build's verdict on a flaw that it has, or may have."""

    verdict: str
    fix_available_on: Day | None
    # A rolling product is clear from the first release that has the fix.
    clear_from: Day | None = None
    # When pinlag began to watch the engine, or the carrier that ships it. Earlier days count against no limit.
    watched_from: Day = 0


class Flaw(NamedTuple):
    flaw_id: int
    vuln: str
    known_from: Day
    exploited_on: Day | None
    # By the number of the policy.
    limits: Mapping[int, Limits]
    findings: Mapping[Build, Finding]


class Term(NamedTuple):
    """Who answers for a subject from `starts_on`, and by which policy."""

    starts_on: Day
    default_owner: str | None
    policy_id: int
    is_watched: bool = True
    is_own: bool = True


class Accepted(NamedTuple):
    named_host: str
    starts_on: Day
    ends_on: Day
    is_backdated: bool


class Subject(NamedTuple):
    # By holder, oldest first. A product that runs inside the subject is a further holder.
    terms: Mapping[str, Sequence[Term]]
    # By flaw.
    accepted: Mapping[str, Sequence[Accepted]]


State = Literal["open", "breached", "accepted", "out_of_sight", "unknown"]
Ending = Literal["closed", "removed", "moved", "handed_over"]
Change = Literal["opened", "breached", "accepted", "out_of_sight"] | Ending


class Period(NamedTuple):
    """Days on which one flaw, in one owner's part of a track, stayed in one state.

    The period that says how an exposure ended has no days: it starts and ends on the day of the ending.
    """

    subject: str
    track: str
    holder: str
    owner: str | None
    flaw_id: int
    starts_on: Day
    ends_on: Day
    state: State | Ending
    # What happened on its first day.
    changes: Sequence[Change]
    # The surest verdict among the hosts whose risk is not accepted.
    verdict: str | None
    is_backdated: bool
    seen_on: Day | None
    is_watched: bool
    is_own: bool
    warn_days: int
    # The track's clock on the first day.
    days_open: int | None
    is_exposed: bool
    days_over: int | None
    is_ticking: bool
    due: Day | None
    sla_days: int | None
    # Where the exposure went, if it was moved or handed over; or where its clock goes on while it is out of sight.
    heir_subject: str | None = None
    heir_track: str | None = None
    heir_owner: str | None = None
