"""What a sync costs when one engine has thousands of flaws."""

import json
import statistics
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path
from random import Random

import duckdb
from harness import Bench, cost_of, report

FLAWS, TURNS = 5_000, 5
LINES, RELEASES_PER_LINE = 40, 50
KERNEL = '[engines.kernel]\nrepo = "https://example.org/kernel"\n'
# For each release line, its stable releases in order, with their dates.
Lines = list[list[tuple[str, date]]]

_PARTS = ["the mount code", "the cgroup driver", "the console", "the seccomp filter", "the network setup"]
_OUTCOMES = [
    ("CWE-787", "allows an attacker to escape the container and execute code on the host", "S:C/C:H/I:H/A:H"),
    ("CWE-416", "can lead to a use-after-free and memory corruption", "S:U/C:H/I:H/A:H"),
    ("CWE-200", "lets a container read files of the host", "S:C/C:H/I:N/A:N"),
    ("CWE-476", "causes a NULL pointer dereference and a crash", "S:U/C:N/I:N/A:H"),
    ("CWE-401", "leaks memory on an error path", "S:U/C:N/I:N/A:L"),
]
_DETAILS = [
    "When {0}() fails, the reference that {1}() took is not dropped, and the object stays on the list.",
    "The length that the caller passes to {0}() is used before {1}() has compared it with the size of the buffer.",
    "If two threads reach {0}() at once, the second one sees a state that {1}() has only half set up.",
    "This was found by a fuzzer, whose report shows {0}() being called from {1}() with the lock released.",
    "An attacker must be able to start a workload with a custom configuration that reaches {0}() or {1}().",
    "Move the check from {0}() into {1}(), so that every caller gets it, and return an error early.",
]


def many_flaws(bench: Bench) -> None:
    homes = {
        "shipped": (bench.copy_of("base", "shipped"), ""),
        "5,000 flaws of runc": (_runc_home(bench), ""),
        "5,000 flaws and 2,000 releases": (_kernel_home(bench), KERNEL),
    }
    costs = defaultdict(list)
    for turn in range(TURNS):  # in turns, so that a busy moment costs them all alike
        for name, (home, settings) in homes.items():
            _configure(bench, settings, turn)
            costs[name].append(cost_of(bench.pinlag(home, "sync", "--offline")).cpu_seconds)
    base = statistics.median(costs.pop("shipped"))
    for name, each in costs.items():
        seconds = statistics.median(each)
        report(
            f"sync, {name} / shipped",
            seconds / base,
            2,
            "x",
            f"{seconds:.1f} s / {base:.1f} s of CPU; the first, which raises the alerts: {each[0]:.1f} s",
        )
    for name, (home, settings) in homes.items():
        _configure(bench, settings, TURNS - 1)
        version = ("kernel", "5.3.1") if settings else ("runc", "1.2.6")
        commands = [("status",), ("check", *version), ("report", "-")]
        seconds_of = {command[0]: cost_of(bench.pinlag(home, *command)).cpu_seconds for command in commands}
        print(f"  {name}, CPU: {', '.join(f'{command} {each:.1f} s' for command, each in seconds_of.items())}")
    bench.settings.write_text("")


def _configure(bench: Bench, settings: str, turn: int) -> None:
    """Other settings in each turn, so that the sync has to rebuild."""
    bench.settings.write_text(f"{settings}[sources]\nstale_after_days = {4 + turn}\n")


def _runc_home(bench: Bench) -> str:
    """Watched products pin runc, and carriers ship it."""
    home = bench.copy_of("base", "runc-flaws")
    with duckdb.connect(bench.folder / home / "warehouse.duckdb", read_only=True) as warehouse:
        lines = warehouse.sql(
            "select list((version, released_on) order by rank) from core.releases "
            "where engine = 'runc' and is_stable and tag is not null and version like '1.%' "
            "group by split_part(version, '.', 2) order by min(rank)"
        ).fetchall()
    _import_flaws(bench, home, "runc", [line for (line,) in lines])
    return home


def _kernel_home(bench: Bench) -> str:
    """A new line every nine weeks, each with a release a week for a year, and five hosts."""
    home, first = bench.copy_of("base", "kernel-flaws"), date(2018, 10, 1)
    lines = [
        [(f"{4 + n // 20}.{n % 20}.{k}", first + timedelta(weeks=9 * n + k)) for k in range(RELEASES_PER_LINE)]
        for n in range(LINES)
    ]
    facts: list[dict] = [{"source": "tags:kernel", "data_through": f"{lines[-1][-1][1]}T00:00:00Z"}]
    facts += [
        {
            "tags": {
                "name": f"v{version}",
                "commit": bench.random.randbytes(20).hex(),
                "committed_at": f"{day}T00:00:00Z",
            }
        }
        for line in lines
        for version, day in line
    ]
    snapshot = _json_lines(bench.folder / "kernel-tags.jsonl", [{"pinlag_snapshot": 2, "lines": len(facts)}, *facts])
    hosts = bench.inventory([("kernel", bench.random.choice(line)[0]) for line in lines[7::8]])
    bench.settings.write_text(KERNEL)
    cost_of(bench.pinlag(home, "import", "snapshot", snapshot), bench.pinlag(home, "import", "inventory", hosts))
    _import_flaws(bench, home, "kernel", lines)
    return home


def _import_flaws(bench: Bench, home: str, engine: str, lines: Lines) -> None:
    records = [_record(number, engine, lines, bench.random) for number in range(FLAWS)]
    cost_of(bench.pinlag(home, "import", "advisories", _json_lines(bench.folder / f"{engine}-flaws.jsonl", records)))


def _json_lines(path: Path, values: list[dict]) -> Path:
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def _record(number: int, engine: str, lines: Lines, random: Random) -> dict:
    """The size and shape of a real CVE record. No two have the same text."""
    versions, fixed_on = _versions(lines, random)
    cwe, outcome, impact = random.choice(_OUTCOMES)
    part = random.choice(_PARTS)
    details = (
        sentence.format(f"setup_{random.randrange(10**6)}", f"release_{random.randrange(10**6)}")
        for sentence in random.choices(_DETAILS, k=random.randint(4, 14))
    )
    text = f"A flaw in {part} of {engine} {outcome}.\n\n{' '.join(details)}"
    cna = {
        "title": f"{engine}: fix a flaw in {part}",
        "descriptions": [{"lang": "en", "value": text}],
        "affected": [{"vendor": "vendor", "product": engine, "versions": versions}],
        "metrics": [{"cvssV3_1": {"vectorString": f"CVSS:3.1/AV:L/AC:{random.choice('LH')}/PR:L/UI:N/{impact}"}}],
        "problemTypes": [{"descriptions": [{"cweId": cwe, "description": cwe, "lang": "en"}]}],
        "references": [{"url": f"https://example.org/{engine}/c/{random.randbytes(20).hex()}"} for _ in range(6)],
    }
    published = f"{fixed_on + timedelta(days=random.randint(-5, 20))}T00:00:00Z"
    meta = {"cveId": f"CVE-2025-{number + 800_000}", "state": "PUBLISHED", "datePublished": published}
    return {"dataType": "CVE_RECORD", "cveMetadata": meta, "containers": {"cna": cna}}


def _versions(lines: Lines, random: Random) -> tuple[list[dict], date]:
    """A flaw comes with some line, and is fixed on one day in each line that is still kept up.

    One record in ten names the last affected release instead of the fix, and one in fifty has no fix.
    """
    newest = random.choice([index for index, line in enumerate(lines) if line[1:]])
    oldest, (_, day) = random.randint(0, newest), random.choice(lines[newest][1:])
    start, form = random.choice(["0", lines[oldest][0][0], lines[oldest][0][0]]), random.random()
    if form < 0.02:
        return [{"version": start, "lessThan": "*", "status": "affected"}], day
    versions = []
    for line in lines[oldest : newest + 1]:
        if fix := next((index for index in range(1, len(line)) if line[index][1] >= day), None):
            end = {"lessThanOrEqual": line[fix - 1][0]} if form < 0.12 else {"lessThan": line[fix][0]}
            versions.append({"version": line[0][0] if versions else start, **end, "status": "affected"})
    return versions, day
