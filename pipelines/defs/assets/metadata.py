"""Results as Dagster's UI shows them. Every run stores its own, so each list is capped, and says so."""

import base64
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import dagster as dg

from models.rows import R
from pipelines.home.paths import DEFAULTS
from pipelines.render import formats, words
from pipelines.render.layouts import Layout
from warehouse.database import Database

# Dagster takes a plain return annotation for one output too few where an asset has checks.
Result = Iterator[dg.MaterializeResult[None]]

_MEANINGS = tomllib.loads((DEFAULTS / "columns.toml").read_text(encoding="utf-8"))
_MOST_ROWS, _MOST_PROBLEMS = 100, 10
# From this length on, the UI hides markdown behind a click.
_INLINE_CHARACTERS = 1000


def materialized(
    context: dg.AssetExecutionContext, shown: Mapping[str, Any], *checks: dg.AssetCheckResult, asset: str | None = None
) -> dg.MaterializeResult[None]:
    # As the result's own metadata it would be stored once more, with the step's output.
    context.add_asset_metadata(shown, asset)
    return dg.MaterializeResult(asset_key=asset, check_results=checks)


def check(
    name: str, problems: Sequence[str], doubts: Sequence[str] = (), asset: str | None = None
) -> dg.AssetCheckResult:
    """Red for problems. Yellow for doubts: nothing is known to be wrong, and it is not ruled out."""
    found = problems or doubts
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=name,
        passed=not found,
        severity=dg.AssetCheckSeverity.WARN if doubts and not problems else dg.AssetCheckSeverity.ERROR,
        description=paragraphs(words.capped(found, _MOST_PROBLEMS)) or None,
        metadata={"count": len(found)},
    )


def label(prefix: str, name: str) -> str:
    return f"{prefix}_{re.sub(r'[^A-Za-z0-9]', '_', name)}"


def shape(database: Database, relation: str, rows: int | None = None) -> dict[str, Any]:
    columns = [
        dg.TableColumn(name, kind.lower(), _MEANINGS.get(name)) for name, kind in database.columns_of(relation).items()
    ]
    return {
        "dagster/row_count": database.column(f"select count(*) from {relation}")[0] if rows is None else rows,
        "dagster/column_schema": dg.TableSchema(columns),
    }


def paragraphs(lines: Iterable[str]) -> str:
    return "\n\n".join(map(formats.markdown_sentence, lines))


def table(layout: Layout[R], rows: Sequence[R], command: str, notes: Iterable[str] = ()) -> dg.MarkdownMetadataValue:
    """`command` lists the rows that are left out."""
    listed = formats.as_markdown(layout, rows[:_MOST_ROWS]) if rows else "None."
    return dg.MetadataValue.md(f"{listed}\n\n{paragraphs([*words.more(len(rows) - _MOST_ROWS, command), *notes])}")


def glance(layout: Layout[R], rows: Sequence[R], where: str) -> dg.MarkdownMetadataValue:
    """As many of the first rows as show without a click. `where` says where the others are."""
    return _inline(len(rows), lambda shown: formats.as_markdown(layout, rows[:shown]), where)


def notice(lines: Sequence[str], where: str) -> dg.MarkdownMetadataValue:
    """As many of the first lines as show without a click."""
    return _inline(len(lines), lambda shown: _bulleted(lines[:shown]), where)


def _inline(count: int, first: Callable[[int], str], where: str) -> dg.MarkdownMetadataValue:
    for shown in range(min(count, _MOST_ROWS), 0, -1):
        text = first(shown) + (f"\nAnd {count - shown:,} more {where}." if shown < count else "")
        if len(text) < _INLINE_CHARACTERS:
            return dg.MetadataValue.md(text)
    return dg.MetadataValue.md(f"{count:,}, {where}." if count else "None.")


def bullets(lines: Sequence[str], command: str) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(_bulleted(words.capped(lines, _MOST_ROWS, command)) or "None.")


def _bulleted(lines: Iterable[str]) -> str:
    return "".join(f"- {formats.markdown_sentence(line)}\n" for line in lines)


def chart(title: str, svg: str) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(f"![{title}](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})")


def link(asset: str, text: str | None = None) -> str:
    """To an asset's latest results. Relative, so that it also holds under a proxy's path prefix."""
    return f"[{text or asset}]({asset}?view=events)"
