"""The manifest that runs the collector on every node, and what `kubectl logs` gives of it."""

import csv
import json
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from connectors.formats.tables import Line, check_table_size, clean
from models.errors import InputError

_TEMPLATE = Path(__file__).with_name("daemonset.yaml")
_HEADER = "name,engine,version,distro,observed_at"
_END = "# The run of the pinlag collector is complete."
# What `--prefix` and `--timestamps` put before each line.
_PREFIX = re.compile(r"(?:\[pod/\S+\] )?(?:[0-9-]{10}T\S+ )?")
_LONGEST_ROW = 1000


def manifest(script: str, image: str) -> str:
    text = _TEMPLATE.read_text(encoding="utf-8").replace("@END@", _END).replace('"@IMAGE@"', json.dumps(image))
    return text + textwrap.indent(script, "    ")


def is_log(head: str) -> bool:
    return _END in head


def logged_lines(path: Path, text: str, tell: Callable[[str], None]) -> Iterator[Line]:
    """A table of each node's latest whole run. A part of a run could hide an engine."""
    check_table_size(str(path), text.count("\n"), text.count(","))
    latest: dict[str, list[Line]] = {}
    places: dict[str, str] = {}
    # Each is told once, though every run repeats it.
    notes: dict[str, str] = {}
    run: list[Line] | None = None
    for number, written in enumerate(text.split("\n"), start=1):
        place, line = f"{path}, line {number}", _PREFIX.sub("", written, count=1).strip()
        if line == _HEADER:
            run = []
        elif line == _END:
            # A pod whose log starts in mid-run may follow one whose run failed.
            if run and len({(_node(row), _time(row)) for row in run}) == 1:
                held = latest.get(_node(run[0]), run)
                latest[_node(run[0])] = run if _time(run[0]) >= _time(held[0]) else held
            run = None
        elif line.startswith("#"):
            notes[line] = place
        elif len(cells := next(csv.reader([line[:_LONGEST_ROW].replace("\r", "")]))) == _HEADER.count(",") + 1:
            row = Line(place, list(map(clean, cells)), ",")
            places.setdefault(_node(row), place)
            if run is not None:
                run.append(row)
        elif line:
            notes["not read, since it is no row of the collector"] = place
    for note, place in notes.items():
        tell(f"{place}: {note.removeprefix('# ')[:200]}")
    if cut := next((node for node in places if node not in latest), None):
        raise InputError(f"{places[cut]}: the log has only a part of {cut!r}; give `kubectl logs` the option --tail=-1")
    yield Line(str(path), _HEADER.split(","), ",")
    for rows in latest.values():
        yield from rows


def _node(row: Line) -> str:
    return row.cells[0].partition("#")[0]


def _time(row: Line) -> str:
    return row.cells[-1]
