"""Declares the asset of a view. Its lineage is read from the view's SQL, so the two cannot drift apart."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cache

from models.digests import digest
from pipelines.defs.assets.core import assets_behind
from pipelines.defs.assets.table import Page, Published, Table
from pipelines.sources.registry import KINDS
from warehouse.database import SQL_FOLDER

# Released asset names that are not those of their views.
_VIEW_OF = {"pin_lag": "pins", "timeline": "exposure_spans", "source_ages": "sources"}
Draw = Callable[[Published], Page]


def view(*, shows_only: Collection[str] = (), checks: Mapping[str, str] | None = None) -> Callable[[Draw], Table]:
    """Decorates the function that draws the page. Any table's change draws it again, or only that of some views'."""

    def declare(draw: Draw) -> Table:
        asset = draw.__name__
        name = _VIEW_OF.get(asset, asset)
        own = tables_in(f"from {name}")
        deps = {each for table in own for each in assets_behind(table) or ()}
        if name == "sources":
            deps = {kind.asset for kind in KINDS}
        shown = shows_only or _bodies().keys() - {"alerts"}
        read = {"core.build", *(table for each in shown for table in tables_in(_bodies()[each]))}
        return Table(
            asset=asset,
            group="metrics",
            description=draw.__doc__ or "",
            relation=name,
            deps=sorted(deps),
            version=lambda now: digest(f"{now.queries.scope.as_of} {now.digest_of(read)} {[*(checks or ())]}", 16),
            draw=draw,
            checks=checks or {},
        )

    return declare


@cache
def tables_in(sql: str) -> frozenset[str]:
    """The tables that a query reads, through any number of views and macros."""
    named = {macro or view for macro, view in re.findall(r"\b(\w+)\(|(?:from|join) (\w+)\b(?![.(])", sql)}
    # A query's own named part may hide a view.
    followed = named & _bodies().keys() - set(re.findall(r"\b(\w+) as (?:materialized )?\(", sql))
    return frozenset(re.findall(r"\b(?:core|raw)\.\w+", sql)).union(*(tables_in(_bodies()[name]) for name in followed))


@cache
def _bodies() -> dict[str, str]:
    scripts = "\n".join(script.read_text(encoding="utf-8") for script in (SQL_FOLDER / "metrics").glob("*.sql"))
    code = re.sub(r"(?m)^\s*--.*", "", scripts)
    return dict(re.findall(r"(?ms)^create (?:or replace )?(?:macro|view) (\w+)(.*?);$", code))
