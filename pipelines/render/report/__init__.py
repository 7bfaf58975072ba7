"""One self-contained HTML page for someone who will never open Dagster.

It has no script. It holds a view for each owner, and its style sheet hides all but the chosen one.
"""

import base64
import hashlib
from functools import partial

from pipelines.render import charts, explain, first_screen, formats, freshness, layouts, posture, words
from pipelines.render.charts.lanes import draw_lanes
from pipelines.render.report.listings import FIRST_ROWS, listing, workarounds
from pipelines.render.report.views import views_of
from pipelines.render.templating import render
from warehouse.read import carriers, evidence, record
from warehouse.read.queries import Queries, Scope

MOST_FINDINGS, _MOST_ROWS = 60, 200


def report(queries: Queries) -> str:
    views, owners_left_out = views_of(queries)
    filters = _filters(queries.scope)
    style = render("report/style.css", views=views, filters=filters)
    listed = {kind: listing(views, kind, MOST_FINDINGS) for kind in ("actions", "accepted", "unjudged")}
    return render(
        "report/page.html",
        style=style,
        style_digest=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        as_of=queries.scope.as_of,
        since=record.period_start(queries),
        filters=filters,
        views=views,
        owners_left_out=owners_left_out,
        findings=listed,
        workarounds=workarounds(listed.values()),
        from_snapshot=evidence.flaws_from_snapshot(queries),
        carrier_ages=freshness.carrier_ages(carriers.sources(queries)),
        listing=partial(listing, views, most=_MOST_ROWS),
        first_rows=FIRST_ROWS,
        charts=charts,
        draw_lanes=draw_lanes,
        explain=explain,
        headline=first_screen.headline,
        layouts=layouts,
        compliance_layout=layouts.COMPLIANCE,
        posture_notes=posture.notes,
        web_address=formats.web_address,
        freshness=freshness,
        words=words,
    )


def _filters(scope: Scope) -> str:
    named = {"owner": scope.owners, "product": scope.products, "engine": scope.engines}
    return "; ".join(f"{kind} {' or '.join(names)}" for kind, names in named.items() if names)
