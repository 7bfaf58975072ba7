"""Takes over the incidents of releases that kept one for each version of an inventory, and not for each pool."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from models.alerting.incidents import Condition, OpenPart, Part

_BY_VERSION = re.compile(r"\w+:inventory/")


def carried_over(before: Mapping[Part, OpenPart], now: Mapping[Part, Condition]) -> dict[Part, OpenPart]:
    """Each pool that such an incident was about inherits its level, its name and its pages, and resolves them."""
    old = {part: each for part, each in before.items() if _BY_VERSION.match(part.incident)}
    kept = {part: each for part, each in before.items() if part not in old}
    alike: defaultdict[tuple[str | None, ...], list[Condition]] = defaultdict(list)
    for condition in now.values():
        alike[_topic(condition)].append(condition)
    for part, earlier in old.items():
        if not (heirs := _heirs(earlier.condition, alike[_topic(earlier.condition)])):
            kept[part] = earlier
        for heir in heirs:
            inherited = replace(heir, kind=earlier.condition.kind, level=earlier.condition.level)
            kept[heir.part] = _joined(replace(earlier, condition=inherited), kept.get(heir.part))
    return kept


def _topic(condition: Condition) -> tuple[str | None, ...]:
    details = condition.details
    return condition.incident.partition(":")[0], details.product, details.engine, details.identity


def _heirs(old: Condition, alike: list[Condition]) -> list[Condition]:
    """The pools that still run its version, and those of its owners whose hosts have moved to another flawed one."""
    on_its_version = [each for each in alike if old.details.version in each.builds]
    owners = {old.details.owner, *(old.details.owner or "").split(", ")}
    moved = owners - {each.details.owner for each in on_its_version}
    return on_its_version + [each for each in alike if each.details.owner in moved]


def _joined(one: OpenPart, other: OpenPart | None) -> OpenPart:
    if not other:
        return one
    first, second = sorted((other, one), key=lambda each: -each.condition.level)
    return OpenPart(first.condition, first.names + second.names, one.channels | other.channels, one.pages | other.pages)
