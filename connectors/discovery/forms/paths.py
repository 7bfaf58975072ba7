"""A version in a file that only its path ties to an engine, such as `components/runc/version.sh`."""

import re
from collections.abc import Iterator

from connectors.discovery.forms import words
from connectors.discovery.forms.assignments import value_at
from connectors.discovery.sites import COMMIT, IN_FILE_NAME, VERSION, Candidate, SourceFile, sites_in
from connectors.discovery.subjects import Subject

_ONLY_A_VERSION = re.compile(rf"""(?:#.*\n|\n)*[ \t]*(?:(?:echo|printf) +)?["']?({VERSION}|{COMMIT})["']?\s*""")
_LONGEST_VERSION_FILE = 1000
_RECIPE_NAME = re.compile(r"[-_](v?[0-9][\w.]*?)(?:-r[0-9]+)?\.(?:ebuild|bb)")
_RECIPES = re.compile(
    r"(?:.*\.)?(?:sh|bash|mk|nix|env|bb|inc|hcl|tf|wrap|spec)|versions?\.ya?ml|.*(?:dockerfile|containerfile|makefile|build).*"
)
_KEY = re.compile(r"(?im)^[ \t]*(?:(?:ARG|ENV|export|readonly|local)[ \t]+)?(\w+)[ \t]*[:?]?[=:][ \t]*")
_QUOTED = re.compile(rf"""["']({VERSION})["']""")
_CHOICE = re.compile(r"(?i)default|version|[0-9a-f]{64}")
_COMPARISON = re.compile(r"(?i)[<>!=]=|\s[<>]\s|compare|least|less|greater|min|max|older|newer|since|\bif\b|\bwhen\b")


def named_by_path(file: SourceFile, subject: Subject) -> Iterator[Candidate]:
    if not any(each.needle in file.path.lower().encode(errors="replace") for each in subject.names):
        return
    *folders, name = file.path.split("/")
    stem = re.sub(r"\.\w+$", "", name).lstrip(".")
    if any(
        site.prefix == "" and _RECIPE_NAME.fullmatch(site.suffix) for site in sites_in(SourceFile("", name), subject)
    ):
        recipe = _RECIPE_NAME.search(name)
        if recipe:  # Gentoo's 9999 follows a branch, and is built only on request
            yield Candidate(IN_FILE_NAME, recipe[1].replace("_rc", "-rc"), is_mention=recipe[1].endswith("9999"))
        return
    is_own_file, is_in_own_folder = _is_about(stem, subject), bool(folders) and _is_about(folders[-1], subject)
    if not (is_own_file or is_in_own_folder):
        return
    if only := len(file.text) < _LONGEST_VERSION_FILE and _ONLY_A_VERSION.fullmatch(file.text):
        yield from [Candidate(only.start(1), only[1])] if is_own_file or "version" in name.lower() else []
    elif subject.is_carrier or (name.endswith((".yaml", ".yml", ".json")) and not name.startswith("version")):
        return
    elif _RECIPES.fullmatch(name.lower()):
        for key in _KEY.finditer(file.text):
            for each in _value_of_key(file, key) if words.is_general_version_key(key[1]) else ():
                yield each._replace(is_mention=not subject.may_be_release(each.value))
    elif is_own_file:
        yield from _chosen_releases(file, subject)


def _value_of_key(file: SourceFile, key: re.Match[str]) -> list[Candidate]:
    """Or the version that it starts with, as in Yocto's `1.2.8+git${SRCPV}`."""
    head = re.match(rf"""["']?({VERSION})""", file.rest_of_line(key.end()))
    return value_at(file, key.end()) or ([Candidate(key.end(), head[1])] if head else [])


def _is_about(name: str, subject: Subject) -> bool:
    return any(
        (words.is_bare(site) or words.names_its_version(site)) and not words.has_foreign_prefix(site)
        for site in sites_in(SourceFile("", name), subject)
    )


def _chosen_releases(file: SourceFile, subject: Subject) -> Iterator[Candidate]:
    """In source code that is named after the engine: its releases that are a default, or have a checksum."""
    for quoted in _QUOTED.finditer(file.text):
        line = file.line_before(quoted.start()) + file.rest_of_line(quoted.start())
        if _CHOICE.search(line) and subject.is_tagged(quoted[1]):
            yield Candidate(quoted.start(), quoted[1], is_mention=bool(_COMPARISON.search(line)))
