"""Finds the pinned versions in one file: by a regex, a key path, a lock file's package, or as its whole content."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from connectors import limits
from connectors.formats.comments import Comments
from connectors.formats.json_text import check_json_size
from connectors.formats.toml_text import parse_toml
from connectors.formats.variables import Variables
from models.settings.watchlist import Extractor
from models.versions.spelling import parse_spelling
from models.versions.version import Version, version_key

_ANY_LINE = r"(?m)^[ \t]*(?P<version>\S(?:[^#\n]*[^#\s])?)"
# The base loader keeps `1.10` as text, and builds no objects.
_YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEP_YAML = re.compile(rf"(?:[\[{{-]\s*){{{limits.NESTING * 4}}}")


class UnreadableFileError(Exception):
    def __init__(self, message: str, may_hold_pin: bool) -> None:
        super().__init__(message)
        self.may_hold_pin = may_hold_pin


def extract(extractor: Extractor, path: str, text: str) -> list[str]:
    """Every distinct version, the lowest first."""
    comments = Comments(path, text)
    variables = Variables(text, comments)
    found = [each for value in _written(extractor, path, text, comments) for each in variables.values_of(value) if each]
    if extractor.pick == "highest":
        return lowest_first(found)[-1:]
    if extractor.pick:
        return found[:1] if extractor.pick == "first" else found[-1:]
    return lowest_first(found)


def lowest_first(values: Sequence[str]) -> list[str]:
    """Each version once, in its first spelling."""
    return sorted(
        {version_key(each): each for each in reversed(values)}.values(),
        key=lambda value: (parse_spelling(value).label or Version(()), value),
    )


def _written(extractor: Extractor, path: str, text: str, comments: Comments) -> list[str]:
    if extractor.key or extractor.package:
        values = _looked_up(extractor, path, text)
        if not extractor.regex:
            return values
        return [found["version"] or "" for value in values for found in re.finditer(extractor.regex, value)]
    matches = re.finditer(extractor.regex or _ANY_LINE, text)
    values = [found["version"] for found in matches if found["version"] and found.start("version") not in comments]
    if not extractor.regex and len(values) > 1 and not all(parse_spelling(each).label for each in values):
        raise UnreadableFileError(f"{path} holds more than versions; set regex, key or package", may_hold_pin=True)
    return values


def _looked_up(extractor: Extractor, path: str, text: str) -> list[str]:
    parts = extractor.key.split(".") if isinstance(extractor.key, str) else extractor.key or ()
    try:
        if extractor.package:
            return list(_locked(extractor.package, text))
        return [value for document in _documents(path, text) for value in _at(document, parts)]
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        message = f"{path} cannot be parsed: {' '.join(str(error).split())[:150]}"
        raise UnreadableFileError(message, all(part in text or part.isdecimal() for part in parts)) from None


def _documents(path: str, text: str) -> list[Any]:
    if path.endswith(".json"):
        check_json_size(text)
        return [json.loads(text, parse_float=str, parse_int=str)]
    if path.endswith((".toml", ".lock")):
        return [parse_toml(text, parse_float=str)]
    if _DEEP_YAML.search(text.replace("--", "")):  # libyaml recurses in C, and would crash
        raise ValueError(limits.TOO_DEEP)
    marks = ("\n", ",", "[", "{", "- ", "? ")
    limits.check_count(sum(map(text.count, marks)), limits.YAML_VALUES, "lines and values")
    return list(yaml.load_all(text, _YAML_LOADER))


def _at(value: Any, parts: Sequence[str]) -> Iterator[str]:
    if not parts:
        listed = value if isinstance(value, list) else [value]
        yield from (str(each).strip() for each in listed if isinstance(each, str | int))
    elif isinstance(value, dict):
        if holder := _holder_of(parts[0], value):
            yield from _at(holder[parts[0]], parts[1:])
    elif isinstance(value, list) and parts[0].isdecimal() and int(parts[0]) < len(value):
        yield from _at(value[int(parts[0])], parts[1:])


def _holder_of(key: str, mapping: dict[str, Any]) -> dict[str, Any] | None:
    """The mapping itself, or the first with that key which YAML's `<<` merges into it."""
    pending, seen = [mapping], set()
    while pending:
        if isinstance(candidate := pending.pop(0), dict) and id(candidate) not in seen:
            if key in candidate:
                return candidate
            seen.add(id(candidate))
            merged = candidate.get("<<", [])
            pending[:0] = merged if isinstance(merged, list) else [merged]
    return None


def _locked(package: str, text: str) -> Iterator[str]:
    """Cargo, uv and Poetry lock files, and go.mod. Only the package's own table is parsed."""
    for table in text.split("[[package]]")[1:]:
        if f'"{package}"' in table:
            entry = parse_toml(table.split("\n[")[0])
            if entry.get("name") == package and "version" in entry:
                yield str(entry["version"])
    name = re.escape(package)
    replaced = re.findall(rf"(?m)^\s*(?:replace\s+)?{name}(?: v\S+)? => \S+ (v\S+)", text)
    yield from replaced or re.findall(rf"(?m)^\s*(?:require\s+)?{name} (v[^\s/]+)(?!\S)", text)
