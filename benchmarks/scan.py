"""Times `pinlag scan` beside `syft dir:`, and lists the engines that each finds.

uv run benchmarks/scan.py TREE...
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import PINLAG, cost_of

from models.settings.names import is_package_of
from pipelines.home.settings import load_settings


def found_by_pinlag(output: Path) -> set[str]:
    rows = json.loads(output.read_text())
    return {f"{row['carrier'] or row['engine']} {row['pinned']}" for row in rows if row["role"] == "shipped"}


def found_by_syft(output: Path) -> set[str]:
    engines = load_settings(None).engines
    return {
        f"{name} {package['version']} ({package['type']})"
        for package in json.loads(output.read_text())["artifacts"]
        for name, engine in engines.items()
        if is_package_of(package["name"].rpartition("/")[2], name, engine)
    }


def main() -> None:
    os.environ["SYFT_CHECK_FOR_APP_UPDATE"] = "false"
    with tempfile.TemporaryDirectory() as folder:
        output, synced, empty = (Path(folder, name) for name in ("output.json", "synced", "empty"))
        cost_of([PINLAG, "--home", synced, "sync", "--offline"])
        for tree in sys.argv[1:]:
            scan = ["scan", tree, "--format", "json"]
            tools = [("pinlag", [PINLAG, "--home", synced, *scan], found_by_pinlag)]
            tools += [("pinlag, empty home", [PINLAG, "--home", empty, *scan], found_by_pinlag)]
            tools += (
                [("syft", ["syft", f"dir:{tree}", "-q", "-o", "json"], found_by_syft)] if shutil.which("syft") else []
            )
            print(tree if len(tools) == 3 else f"{tree} (syft is not on the PATH)")
            for name, command, found in tools:
                cost = cost_of(command, output=output)
                pins = ", ".join(sorted(found(output)))
                print(f"  {name:<18} {cost.cpu_seconds:5.1f} s of CPU {cost.megabytes:5.0f} MB  {pins}")


if __name__ == "__main__":
    main()
