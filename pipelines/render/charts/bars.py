"""Bar charts of days: pin lag, and vendors' patch lag."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from models.rows import AdoptionSummary, PinGroup
from models.thresholds import CURRENT_DAYS
from pipelines.render import words
from pipelines.render.charts.frame import LEFT, draw, file_of, number_axis

MOST_BARS = 20
_ROW_HEIGHT = 38
# The rest of the width is for the figure beside the longest bar.
_AXIS_END = 62


class _Bar(NamedTuple):
    label: str
    # For each style. The later are drawn over the earlier.
    days: Mapping[str, float]
    figure: str


def pin_lag(groups: Sequence[PinGroup], *, inline: bool = False) -> Markup:
    """An inventory has one bar for each version and status, however many pools and owners run it."""
    alike = defaultdict(list)
    for row in sorted(groups, key=lambda row: -(row.days_behind or 0)):
        if row.days_behind is not None:
            alike[row.subject, row.is_inventory, row.engine, row.place, row.build, row.status].append(row)
    bars = [_lag_bar(rows[0], sum(row.hosts for row in rows)) for rows in alike.values()]
    unmeasured = sum(row.days_behind is None for row in groups)
    notes = [f"Not drawn, as the lag cannot be told: {words.count(unmeasured, 'pin')}."] if unmeasured else []
    legend = {"current": f"current (up to {CURRENT_DAYS} d)", "moderate": "moderate", "frozen": "frozen"}
    return _draw("Days behind upstream", bars, legend, notes, "pinlag pins", inline)


def _lag_bar(row: PinGroup, hosts: int) -> _Bar:
    where = f" ({words.count(hosts, 'host')})" if row.is_inventory else file_of(row)
    figure = f"{row.days_behind:,} d, {words.count(row.releases_behind or 0, 'release')}"
    return _Bar(f"{row.subject}{where}: {row.engine} {row.build or ''}", {row.status: row.days_behind or 0}, figure)


def adoption(rows: Sequence[AdoptionSummary], *, inline: bool = False) -> Markup:
    bars = [
        _Bar(
            f"{row.name} ({row.kind}): {row.adopted:,} adopted, {row.open:,} open",
            {} if row.days_p50 is None else {"pinned": row.days_p95 or 0, "median": row.days_p50},
            "none adopted" if row.days_p50 is None else f"{row.days_p50:g} and {row.days_p95:g} d",
        )
        for row in sorted(rows, key=lambda row: (row.days_p95 is not None, -(row.days_p95 or 0)))
    ]
    legend = {"median": "median", "pinned": "95th percentile"}
    return _draw("Days to adopt an upstream fix", bars, legend, [], "pinlag adoption --summary", inline)


def _draw(
    title: str, bars: list[_Bar], legend: Mapping[str, str], notes: list[str], command: str, inline: bool
) -> Markup:
    shown = bars[:MOST_BARS]
    scale, ticks = number_axis(max((days for bar in shown for days in bar.days.values()), default=0), LEFT, _AXIS_END)
    notes = [*words.more(len(bars) - len(shown), command), *notes] if bars else notes or ["Nothing to draw."]
    ticks[-1] = ticks[-1]._replace(label=f"{ticks[-1].label} days")
    return draw(
        "bars",
        title,
        legend=legend,
        ticks=ticks,
        height=_ROW_HEIGHT * len(shown),
        notes=notes,
        inline=inline,
        bars=shown,
        scale=scale,
        row_height=_ROW_HEIGHT,
    )
