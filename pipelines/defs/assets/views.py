"""Declares the asset of a view. Its lineage is read from the view's SQL, so the two cannot drift apart."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cache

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
        deps = {each for table in tables_in(f"from {name}") for each in assets_behind(table) or ()}
        shown = shows_only or _bodies().keys() - {"alerts"}
        return Table(
            asset=asset,
            group="metrics",
            description=draw.__doc__ or "",
            relation=name,
            deps=sorted([*(kind.asset for kind in KINDS), "inventories"] if name == "sources" else deps),
            reads={"core.build", *(table for each in shown for table in tables_in(_bodies()[each]))},
            rests_on=lambda now: now.queries.scope.as_of,
            draw=draw,
            checks=checks or {},
        )

    return declare


@cache
def tables_in(sql: str) -> frozenset[str]:
    """The tables that a query reads, through any number of views and macros."""
    named = {
        "".join(found) for found in re.findall(r"\b((?:core|raw)\.\w+)|\b(\w+)\(|(?:from|join) (\w+)\b(?!\.)", sql)
    }
    # A query's own named part may hide a view.
    followed = named & _bodies().keys() - set(re.findall(r"\b(\w+) as (?:materialized )?\(", sql))
    tables = frozenset(name for name in named - followed if "." in name)
    return tables.union(*(tables_in(_bodies()[name]) for name in followed))


@cache
def _bodies() -> dict[str, str]:
    scripts = [*SQL_FOLDER.glob("core/*.sql"), *SQL_FOLDER.glob("metrics/*.sql")]
    code = re.sub(r"(?m)^\s*--.*", "", "\n".join(script.read_text(encoding="utf-8") for script in scripts))
    # The tables of `today.sql` are kept answers of views, and so are read through as well.
    return dict(re.findall(r"(?ms)^create (?:or replace )?(?:macro|view|table(?= \S+_today)) ([\w.]+)(.*?);$", code))
