"""Joins records into flaws by their aliases, never by their links."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter

from models.advisories.record import Advisory

_NEVER = datetime.min.replace(tzinfo=UTC)


def recency(record: Advisory) -> tuple[datetime, bool, bool]:
    """Sorts copies of one record: a later edit wins, then a withdrawal, then a copy that has its text."""
    return record.modified or _NEVER, record.is_withdrawn, bool(record.title or record.description)


def newest_copies(records: Iterable[Advisory]) -> list[Advisory]:
    """One record can arrive through several queries and files."""
    identity = attrgetter("database", "id")
    return [_newest(*copies) for _, copies in groupby(sorted(records, key=identity), identity)]


def _newest(first: Advisory, *others: Advisory) -> Advisory:
    """A tie is settled by the content, so that the order of arrival does not matter."""
    return max(first, *others, key=lambda record: (recency(record), repr(record))) if others else first


def group_by_alias(records: Iterable[Advisory]) -> list[list[Advisory]]:
    """A withdrawn record is kept in its group for `explain`, but its aliases never merge two groups."""
    group_of: dict[str, list[Advisory]] = {}
    for record in sorted(records, key=lambda record: (record.is_withdrawn, record.id, record.database)):
        touched = list({id(group_of[i]): group_of[i] for i in (record.id, *record.aliases) if i in group_of}.values())
        if record.is_withdrawn and touched:
            touched[0].append(record)
            continue
        joined = [member for group in touched for member in group] + [record]
        for member in joined:
            group_of.update(dict.fromkeys(member.ids, joined))
    groups = {id(group): group for group in group_of.values()}.values()
    return sorted(groups, key=lambda group: ids_of(group)[0])


def ids_of(group: list[Advisory]) -> list[str]:
    """The flaw's name first: its CVE id if it has one, else its GHSA id."""
    active = [record for record in group if not record.is_withdrawn]
    ids = {each for record in active or group for each in record.ids} | {record.id for record in group}
    current = {each for record in active for each in record.ids}
    return sorted(ids, key=lambda i: (i not in current, not i.startswith("CVE-"), not i.startswith("GHSA-"), i))


def identity_of(ids: list[str], first_seen: Mapping[str, datetime]) -> str:
    """The id under which the flaw was first seen. Incidents use it, so a late CVE id raises no new alert."""
    return min((each for each in ids if each in first_seen), key=first_seen.__getitem__, default=ids[0])
