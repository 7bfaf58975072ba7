"""Writes one release's data, with that release's code. README.md says how to run it."""

import hashlib
import importlib
import json
import lzma
import os
import re
import shutil
import sys
import tarfile
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from tests.released import observe
from tests.released.observe import AS_OF, HERE
from tests.support.home import Home
from tests.support.services import Services
from tests.support.world import World

FOLDER = Path("/srv/pinlag")


def check_every_setting_is_listed(schema, file):
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model.get("properties", ())}
    missing = keys - set(re.findall(r'"(\w+)":', json.dumps(tomllib.loads(file.read_text()), default=str)))
    assert not missing, missing


def write_json(file, sections):
    """One row to a line."""
    text = json.dumps(sections, indent=1)
    innermost = r"(?m)[\[{]\n(?:(?! *[\]}],?$).*[^\[{\n]\n)+ *[\]}]"
    file.write_text(re.sub(innermost, lambda found: json.dumps(json.loads(found[0])), text) + "\n")


def record(story, target, services, scratch):
    home = story.write_home(FOLDER, services)
    shutil.copy(home.config, target / "settings.toml")
    with tarfile.open(target / "home.tar.xz", "w:xz", preset=9) as archive:
        for name in story.FILES:
            archive.add(home.path / name, name)
    incidents = observe.query(home, "select incident, kind from raw.incidents where level > 0 order by all")
    migrations = sorted(Path("warehouse").rglob("migrations/*.sql"))
    with story.on(AS_OF):
        (target / "snapshot.jsonl.xz").write_bytes(lzma.compress(home.run("export", "snapshot").out.encode()))
        stored = story.more_facts(home) | {
            "migrations": {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in migrations},
            "facts": {command: observe.facts(home, command, fields) for command, fields in story.FACTS.items()},
            "measurements": observe.measurements(home),
            "incidents": dict(incidents),
            "alerts": observe.picked_fields(home.rows("alerts"), "key incident kind state"),
        }
        interface = {
            "commands": observe.commands(home),
            "json_fields": observe.json_fields(home, story.LISTS),
            "views": observe.views(home),
            "gauges": observe.gauges(home),
            "dagster_names": observe.dagster_names(Home(scratch)),
        }
        services.faults.clear()
        before = len(services.alerts())
        home.sync("--offline")
    waiting = {row["key"] for row in stored["alerts"] if row["state"] == "pending"}
    stored["waiting"] = [alert for alert in services.alerts()[before:] if alert["key"] in waiting]
    with closing(Services()) as others, story.on(AS_OF):
        interface["webhook_fields"] = observe.webhook_fields(World(scratch, others))
    write_json(target / "stored.json", stored)
    write_json(target / "interface.json", interface)


def main(release):
    story = importlib.import_module(f"tests.released.{release}.story")
    check_every_setting_is_listed(story.SCHEMA, HERE / release / "every_setting.toml")
    FOLDER.mkdir()
    try:
        with closing(Services()) as services, tempfile.TemporaryDirectory() as scratch:
            (git_config := FOLDER / "gitconfig").write_text(
                "[user]\nname = Test\nemail = test@example.org\n"
                "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n"
                f'[url "{FOLDER.as_uri()}/"]\ninsteadOf = https://example.org/\ninsteadOf = https://\n'
            )
            os.environ["GIT_CONFIG_GLOBAL"] = str(git_config)
            observe.point_channels_at(services, pytest.MonkeyPatch())
            record(story, HERE / release, services, Path(scratch))
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main(sys.argv[1])
