"""Alerts as plain text: one item for each action and owner, and as many items to a message as fit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from models.alert_kinds import Kind
from models.alerting.deliveries import Pending
from models.alerting.payload import Action, Alert, Details

_LINE_CHARACTERS = 800
# Kept free for the line on what was left out.
_REST_CHARACTERS = 400
_WORDS: dict[Kind, str] = {
    "breach": "SLA breach",
    "due_soon": "deadline near",
    "exposure": "new exposure",
    "frozen": "frozen pin",
    "pin_unknown": "pin unknown",
    "review": "to review",
    "source_stale": "stale source",
    "run_failed": "failed run",
    "resolved": "resolved",
    "summary": "summary",
    "test": "test",
}
# Some services read these in any text: a mention of everyone, and a markdown link or image.
_LIVE_MARKUP = re.compile(r"(?<=@)(?=everyone|here|channel)|(?<=\])(?=\()")


class _Block(NamedTuple):
    owner: str | None
    text: str


@dataclass(frozen=True)
class Item:
    """The alerts that one upgrade answers, or that ended for one reason; or else a single alert."""

    pending: list[Pending]

    @property
    def worst(self) -> Alert:
        """With its action's own doubt, since other hosts with the flaw may be more certain."""
        alert = min((each.alert for each in self.pending), key=_urgency)
        own = (each for each in alert.actions if each.key == self.pending[0].delivery.action)
        return alert.model_copy(update=next(({"verdict": a.sla_verdict, "presumed": a.presumed} for a in own), {}))

    def text(self, limit: int) -> str:
        first, delivery = self.pending[0]
        if first.kind == "summary":
            return _filled(_line(first.summary), _open_items(first), limit, "\n")
        if delivery.action:
            return _ticket(_label(self.worst), [each.alert for each in self.pending], delivery.action, limit)
        if len(vulns := dict.fromkeys(each.alert.vuln or "" for each in self.pending)) > 1:
            return _line(first.summary.replace(f" {first.vuln}:", f" ({len(vulns)} flaws):", 1), ", ".join(vulns))
        return _line(first.summary, _quoted(first.title), first.url)


def items_of(batch: Iterable[Pending]) -> list[Item]:
    grouped: defaultdict[object, list[Pending]] = defaultdict(list)
    for each in batch:
        alert = each.alert
        ending = (alert.product, alert.pool_key, alert.owner, alert.engine, alert.why)
        grouped[each.delivery.action or (ending if alert.why and alert.product and alert.vuln else alert.key)].append(
            each
        )
    return [Item(pending) for pending in grouped.values()]


def headline(alerts: Iterable[Alert]) -> str:
    counts = Counter(_label(each) for each in sorted(alerts, key=_urgency))
    return f"pinlag: {', '.join(f'{label} ({count})' if count > 1 else label for label, count in counts.items())}"


def _urgency(alert: Alert) -> tuple[int, bool]:
    return list(_WORDS).index(alert.kind), bool(alert.presumed) or alert.verdict == "possibly_affected"


def _label(alert: Alert) -> str:
    if alert.kind == "breach" and alert.presumed:
        return "presumed SLA breach"
    return _WORDS[alert.kind] + (" if affected" if alert.verdict == "possibly_affected" else "")


def packed(items: Sequence[Item], limit: int, most_messages: int) -> list[list[Item]]:
    """The last message takes whatever is left, and `body` counts by owner what does not fit in it."""
    messages: list[list[Item]] = []
    size = 0
    for item in items:
        length = len(item.text(limit - _REST_CHARACTERS)) + len("\n\n")
        if not messages or (size + length > limit and len(messages) < most_messages):
            messages.append([])
            size = 0
        messages[-1].append(item)
        size += length
    return messages


def body(items: Sequence[Item], limit: int) -> str:
    first, *others = (_Block(item.worst.owner, item.text(limit - _REST_CHARACTERS)) for item in items)
    return _filled(first.text, others, limit, "\n\n")


def _filled(text: str, blocks: Sequence[_Block], limit: int, separator: str) -> str:
    if len(whole := separator.join([text, *(block.text for block in blocks)])) <= limit:
        return whole
    left = list(blocks)
    while left and len(text) + len(separator) + len(left[0].text) <= limit - _REST_CHARACTERS:
        text += separator + left.pop(0).text
    if not left:
        return text
    owners = Counter(block.owner or "no owner" for block in left)
    whose = _line(", ".join(f"{owner}: {count}" for owner, count in owners.items()), most=_REST_CHARACTERS - 100)
    return f"{text}{separator}And {len(left)} more ({whose}); `pinlag actions` and `pinlag alerts` list them all."


def _open_items(summary: Alert) -> list[_Block]:
    lines = {}
    for each in summary.open:
        for key, text in [(action.key, action.summary) for action in each.actions] or [(each.summary, each.summary)]:
            lines[key] = _Block(each.owner, _line("-", text))
    return list(lines.values())


def _ticket(label: str, alerts: Sequence[Alert], key: str, limit: int) -> str:
    """What to upgrade and where, and then each flaw that is news, with its workarounds."""
    flaws = [(alert, action) for alert in alerts for action in alert.actions if action.key == key]
    action = flaws[0][1]
    heading = _line(f"{label[0].upper()}{label[1:]}:", action.summary)
    # The ids stand together too, unless the one flaw's own line follows.
    ids = _line("Flaws:", action.flaws, most=limit // 4) if action.vulns > 1 else None
    text = "\n".join(filter(None, [heading, _line(_where(action)), ids]))
    for shown, (alert, action) in enumerate(flaws):
        lines = _flaw_lines(alert, action)
        if len(text) + len(lines) > limit - 100:
            return f"{text}\nAnd {len(flaws) - shown} more; `pinlag actions --format markdown` has the whole ticket."
        text += f"\n{lines}"
    return text


def _where(action: Action) -> str:
    if not action.host_names:
        return f"In {', '.join(action.files)}." if action.files else ""
    more = action.hosts - len(action.host_names)
    rest = f" and {more:,} more; `{action.hosts_command}` lists them" if more > 0 else ""
    return f"Hosts: {', '.join(action.host_names)}{rest}."


def _flaw_lines(flaw: Details, action: Action) -> str:
    lines = [_line("-", action.finding, _quoted(flaw.title), flaw.url)]
    if flaw.workarounds:
        lines.append(f"  {_line('Workarounds:', *flaw.workarounds)}")
    return "\n".join(lines)


def _quoted(title: str | None) -> str | None:
    return title and f'"{_line(title, most=200)}"'


def _line(*parts: str | None, most: int = _LINE_CHARACTERS) -> str:
    line = _LIVE_MARKUP.sub(" ", " ".join(" ".join(filter(None, parts)).split()))
    return line if len(line) <= most else f"{line[: most - 1]}…"
