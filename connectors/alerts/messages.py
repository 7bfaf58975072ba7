"""Alerts as plain text: one item for each action and owner, and as many items to a message as fit."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from models.alert_kinds import Kind
from models.alerting.deliveries import Pending
from models.alerting.payload import Action, Alert, Details

T = TypeVar("T")

FILLER = "\nWhat follows makes this test as long as a real alert:" + " ." * 2000
# A line fits in one chat message, and holds the longest workaround that is kept of an advisory.
_LINE_CHARACTERS = 2200
_WHOLE_TICKET = "\nCut here; `pinlag actions --format markdown` has each flaw, with any workarounds."
_SHORTEST_SUMMARY = 1000
# Kept free for the line on what a summary leaves out.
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
    "recovered": "warehouse recovered",
    "inventory_shrank": "inventory shrank",
    "handed_over": "handed over",
    "resolved": "resolved",
    "summary": "summary",
    "test": "test",
}
# Some services read these in any text: a mention, and a markdown link or image. A mail address is left whole.
_LIVE_MARKUP = re.compile(
    r"(?<=@)(?<![^\W_]@)(?=\S)|(?<=@)(?=(?:everyone|here|channel|all|room)\b)|(?<=\])(?=\()", re.IGNORECASE
)
# As in `<!channel>`, `<users/all>` and `<at>`. A range such as `<1.2` is left whole.
_TAG = re.compile(r"<(?=[!@#/a-zA-Z])")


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
        """Only a summary is shortened to the limit, and it counts what it leaves out."""
        first, delivery, _ = self.pending[0]
        if first.kind == "summary":
            return _summary(first, max(limit, _SHORTEST_SUMMARY))
        if delivery.action:
            return _ticket(_label(self.worst), [each.alert for each in self.pending], delivery.action)
        if len(vulns := dict.fromkeys(each.alert.vuln or "" for each in self.pending)) > 1:
            heading = _line(first.summary.replace(f" {first.vuln}:", f" ({len(vulns)} flaws):", 1))
            return f"{heading}\n{_line('Flaws:', ', '.join(vulns))}"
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


def packed(things: Iterable[T], size: Callable[[T], int], limit: int) -> list[list[T]]:
    """In order, as many to a group as fit. One that is too large alone has a group of its own."""
    groups: list[list[T]] = []
    room = 0
    for each in things:
        if (length := size(each)) > room:
            groups.append([])
            room = limit
        groups[-1].append(each)
        room -= length
    return groups


def parts_of(text: str, limit: int) -> list[str]:
    return ["".join(lines).strip() for lines in packed(text.splitlines(keepends=True), len, limit)]


def cut(text: str, limit: int) -> str:
    """For a service that takes one message for an incident."""
    return text if len(text) <= limit else text[: limit - len(_WHOLE_TICKET)] + _WHOLE_TICKET


def _summary(summary: Alert, limit: int) -> str:
    """A line for each open action, or else for each open incident. What does not fit is counted by owner."""
    lines: dict[str, tuple[str | None, str]] = {}
    for each in summary.open:
        for key, line in [(action.key, action.summary) for action in each.actions] or [(each.summary, each.summary)]:
            lines[key] = each.owner, _line("-", line)
    text, left = _line(summary.summary), deque(lines.values())
    while left and len(text) + len(left[0][1]) < limit - _REST_CHARACTERS:
        text += f"\n{left.popleft()[1]}"
    if not left:
        return text
    owners = Counter(owner or "no owner" for owner, _ in left)
    whose = _line(", ".join(f"{owner}: {count}" for owner, count in owners.items()), most=_REST_CHARACTERS - 100)
    return f"{text}\nAnd {len(left)} more ({whose}); `pinlag actions` and `pinlag status` list them."


def _ticket(label: str, alerts: Sequence[Alert], key: str) -> str:
    """What to upgrade and where, and then each flaw that is news, with its workarounds."""
    flaws = [(alert, action) for alert in alerts for action in alert.actions if action.key == key]
    action = flaws[0][1]
    heading = _line(f"{label[0].upper()}{label[1:]}:", action.summary)
    lines = [heading, _line(_where(action)), _line("Flaws:", action.flaws), *(_flaw_lines(*each) for each in flaws)]
    return "\n".join(filter(None, lines))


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
    line = _LIVE_MARKUP.sub(" ", " ".join(_printable(" ".join(filter(None, parts))).split()))
    return line if len(line) <= most else f"{line[: most - 1]}…"


def _printable(text: str) -> str:
    """Without the characters that move a terminal's cursor or reverse a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def without_tags(text: str) -> str:
    return _TAG.sub("< ", text)


def inert(value: Any, key: str = "") -> Any:
    """JSON with no control characters. Its sentences, which a receiver may pass on to chat, also have no markup."""
    if isinstance(value, dict):
        return {name: inert(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [inert(each) for each in value]
    if not isinstance(value, str):
        return value
    text = _printable(value)
    return without_tags(_LIVE_MARKUP.sub(" ", text)) if key in ("summary", "finding") else text
