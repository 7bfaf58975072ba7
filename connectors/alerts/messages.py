"""A batch of alerts as one plain-text message."""

import re
from collections import Counter
from collections.abc import Sequence

from models.alert_kinds import Kind
from models.alerting.payload import Alert

# Slack rejects a section of more than 3,000 characters, and escaping makes a text longer.
_BODY_CHARACTERS = 2400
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


def headline(alerts: Sequence[Alert]) -> str:
    counts = Counter(alert.kind for alert in alerts)
    parts = [
        f"{words} ({counts[kind]})" if counts[kind] > 1 else words for kind, words in _WORDS.items() if kind in counts
    ]
    return f"pinlag: {', '.join(parts)}"


def body(alerts: Sequence[Alert]) -> str:
    lines = [line for alert in alerts for line in _lines(alert)]
    kept: list[str] = []
    for line in lines:
        if sum(map(len, kept)) + len(line) > _BODY_CHARACTERS:
            kept.append(f"And {len(lines) - len(kept)} more; `pinlag alerts` and `pinlag status` list them all.")
            break
        kept.append(line)
    return _LIVE_MARKUP.sub(" ", "\n".join(kept))


def _lines(alert: Alert) -> list[str]:
    parts = [alert.summary[:800], alert.title and f'"{alert.title[:200]}"', alert.url]
    items = [f"- {each.summary[:800]}" for each in alert.open]
    return [" ".join(line.split()) for line in (" ".join(filter(None, parts)), *items)]
