"""What a scan's pins come to: alone, or beside those of a base."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from connectors.discovery.roles import role_of
from models.answers import CheckRow
from pipelines.scan.judging import Judged


@dataclass
class Outcome:
    # Each pin that fails the gate, with the flaws that do it.
    findings: list[tuple[Judged, list[CheckRow]]] = field(default_factory=list)
    # The pins that keep the gate from passing, because they cannot be told.
    unknown: list[Judged] = field(default_factory=list)
    # What else keeps it from passing.
    doubts: list[str] = field(default_factory=list)
    # Stated, and no reason to fail.
    remarks: list[str] = field(default_factory=list)


def plain_outcome(pins: Sequence[Judged], unread: Mapping[str, str], only_escapes: bool) -> Outcome:
    shipped, outcome = _shipped(pins), Outcome(doubts=_shipped_not_read(unread))
    for pin in shipped:
        _add(outcome, pin, pin.exposed, only_escapes, is_unknown=bool(pin.row.reason))
    if not (outcome.findings or outcome.unknown):
        outcome.doubts += dict.fromkeys(doubt for pin in shipped for doubt in pin.doubts)
    return outcome


def outcome_beside(
    base: Sequence[Judged], pins: Sequence[Judged], newly_unread: Mapping[str, str], only_escapes: bool
) -> Outcome:
    """Only what the change made worse. Pins are compared by engine and flaw, so a moved line changes nothing."""
    before, outcome = _shipped(base), Outcome(doubts=_shipped_not_read(newly_unread))
    was_exposed = {(row.engine, row.vuln) for pin in before for row in pin.exposed}
    was_in_doubt = was_exposed | {key for pin in before for key in _unknowns(pin)}
    for pin in _shipped(pins):
        earlier = [each for each in before if (each.row.engine, each.row.carrier) == (pin.row.engine, pin.row.carrier)]
        name = f"{pin.row.carrier or pin.row.engine} {pin.row.pinned}"
        is_new_value = bool(_unknowns(pin)) and all(each.row.pinned != pin.row.pinned for each in earlier)
        is_unknown = not was_in_doubt.issuperset(_unknowns(pin)) or (is_new_value and _is_downgrade(pin, earlier))
        if is_unknown and _is_upgrade_beyond_the_data(pin, earlier):
            is_unknown = False
            outcome.remarks.append(f"{name} is newer than the data, so it is not judged.")
        elif is_new_value and not is_unknown:
            outcome.remarks.append(f"{name} cannot be told, but {pin.row.engine} was not clear before the change.")
        new = [row for row in pin.exposed if (row.engine, row.vuln) not in was_exposed]
        _add(outcome, pin, new, only_escapes, is_unknown=is_unknown)
    outcome.remarks = list(dict.fromkeys(outcome.remarks))
    if any(pin.doubts for pin in _shipped(pins)):
        outcome.remarks.append(
            "The data is old or incomplete, so newer flaws may be missing; `pinlag sync` refreshes it."
        )
    return outcome


def _add(outcome: Outcome, pin: Judged, flaws: Sequence[CheckRow], only_escapes: bool, *, is_unknown: bool) -> None:
    if counted := [row for row in flaws if row.flaw_class == "escape" or not only_escapes]:
        outcome.findings.append((pin, counted))
    elif is_unknown:
        outcome.unknown.append(pin)
    elif unexplained := [row.vuln or "" for row in flaws if row.needs_review]:
        outcome.doubts.append(f"The class of {', '.join(unexplained)} needs review, so it may be an escape.")


def _shipped(pins: Sequence[Judged]) -> list[Judged]:
    return [pin for pin in pins if pin.row.role == "shipped"]


def _unknowns(pin: Judged) -> set[tuple[str, str | None]]:
    """An engine with no flaw on record can be unknown too."""
    if pin.row.reason and not pin.unknown:
        return {(pin.row.engine, None)}
    return {(row.engine, row.vuln) for row in pin.unknown}


def _is_downgrade(pin: Judged, earlier: Sequence[Judged]) -> bool:
    numbers = [each.number for each in earlier if each.number]
    return bool(pin.number and numbers and pin.number < min(numbers))


def _is_upgrade_beyond_the_data(pin: Judged, earlier: Sequence[Judged]) -> bool:
    return pin.is_beyond_the_data and any(each.number and pin.number and each.number <= pin.number for each in earlier)


def _shipped_not_read(unread: Mapping[str, str]) -> list[str]:
    return not_read({path: why for path, why in unread.items() if role_of(path) == "shipped"})


def not_read(unread: Mapping[str, str]) -> list[str]:
    return [f"{path} was not read: {why}." for path, why in unread.items()]
