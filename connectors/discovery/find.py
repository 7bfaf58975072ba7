"""Finds the pins of a whole tree, and follows variables from one file into another."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from connectors.discovery.dismissals import FILE_NAME, Dismissal, dismissals_in
from connectors.discovery.forms import words
from connectors.discovery.listings import may_be_listing, pins_listed, searchable
from connectors.discovery.pins import Found, named_in, pins_in, without_needless_hints
from connectors.discovery.references import telling_name
from connectors.discovery.roles import is_vendored, role_of
from connectors.discovery.sites import REACH, SourceFile, TooManyNamesError, is_floating, is_reference, sites_in
from connectors.discovery.subjects import Subject
from connectors.discovery.trees import Tree
from connectors.formats.files import decode
from models.errors import InputError
from models.fleet.hosts import Host
from models.scan import Role
from models.settings.schema import Settings

# Any further ones stay unknown.
_MOST_REFERENCES = 40
_MEDIA = re.compile(r"\.(?:png|jpe?g|gif|ico|webp|pdf|woff2?|ttf|gz|xz|zst|bz2|zip|tar|tgz|jar|mp4|so|a|exe|bin|img)$")
_KEEPS_ITS_VARIABLES = re.compile(r"(?i).*(?:dockerfile|containerfile)[^/]*|\.github/workflows/.*")


@dataclass(frozen=True)
class Discovery:
    found: list[Found]
    # Why each file could not be read, by its path.
    unread: dict[str, str]
    files: int
    # How many more were found in the same files, in roles that were not asked for.
    others: int
    dismissals: list[Dismissal]


@dataclass(frozen=True)
class Finder:
    subjects: Sequence[Subject]
    # Without them, SBOMs and inventories are searched as any other text.
    settings: Settings | None = None

    def pins_in(self, path: str, content: bytes) -> list[Found]:
        """Raises TooManyNamesError or InputError for a file that cannot be read."""
        named = named_in(path, searchable(path, content), self.subjects)
        listed = None
        if self.settings and may_be_listing(path, content, named):
            listed = pins_listed(path, content, self.settings, self.subjects)
        if listed is None and named:
            return pins_in(path, decode(content), named)
        return listed or []


def discover(tree: Tree, finder: Finder, roles: Collection[Role] = get_args(Role)) -> Discovery:
    """The tree's dismissals are read, and left to the caller to apply."""
    # Only a workflow's text tells its role.
    wanted = [path for path in tree.paths if is_searched(path) and role_of(path) in roles]
    found: list[Found] = []
    unread, files = {}, 0
    for path, content in tree.read(wanted):
        files += 1
        try:
            is_submodules = path == ".gitmodules"
            found += (
                _submodules(decode(content), tree, finder.subjects) if is_submodules else finder.pins_in(path, content)
            )
        except (TooManyNamesError, InputError) as error:
            unread[path] = str(error)
    settled = _without_parameters(_with_dead_variables_marked(found, tree, wanted), tree)
    settled = _with_references_followed(settled, tree, wanted, finder.subjects)
    settled = without_needless_hints(settled, finder.subjects)
    in_order = sorted((each for each in settled if each.role in roles), key=lambda each: (each.path, each.line or 0))
    dismissals = dismissals_in(tree)
    return Discovery(in_order, tree.unread | unread, files, len(settled) - len(in_order), dismissals)


def with_dismissals(found: Sequence[Found], dismissals: Sequence[Dismissal]) -> list[Found]:
    def marked(pin: Found) -> Found:
        reasons = (each.reason for each in dismissals if each.covers(pin.path, pin.subject, pin.value))
        reason = next(reasons, None) if pin.role == "shipped" else None
        return pin._replace(role="dismissed", dismissal=reason) if reason else pin

    return list(map(marked, found))


def is_searched(path: str) -> bool:
    return not (is_vendored(path) or _MEDIA.search(path) or path.rpartition("/")[2] in (FILE_NAME, "pinlag.toml"))


def _with_dead_variables_marked(found: list[Found], tree: Tree, paths: Collection[str]) -> list[Found]:
    """A makefile may note what another program holds, in a variable that nothing reads."""
    noted = [each for each in found if each.foreign_variable and re.search(r"(?i)\.mk$|makefile", each.path)]
    unused = {(each.foreign_variable or "").encode() for each in noted}
    for _, content in tree.read(paths) if unused else ():
        unused = {name for name in unused if b"$(" + name not in content and b"${" + name not in content}
    dead = {each for each in noted if (each.foreign_variable or "").encode() in unused}
    return [each._replace(role="mention") if each in dead else each for each in found]


def _without_parameters(found: list[Found], tree: Tree) -> list[Found]:
    """A script's variable is accounted for where a pin is the script's argument: `./fetch-runc.sh v1.2.8`."""
    uses = [each for each in found if is_reference(each.value)]
    pins = [each for each in found if uses and each.line and each.role == "shipped" and not is_reference(each.value)]
    lines = {path: decode(content).split("\n") for path, content in tree.read({each.path for each in pins})}
    calls = {
        (pin.subject, word)
        for pin in pins
        for word in re.findall(r"[\w.-]+\.(?:sh|bash|py)\b", lines[pin.path][(pin.line or 1) - 1][:REACH])
    }
    given = {each for each in uses if (each.subject, each.path.rpartition("/")[2]) in calls}
    return [each for each in found if each not in given]


def _with_references_followed(
    found: list[Found], tree: Tree, paths: Collection[str], subjects: Sequence[Subject]
) -> list[Found]:
    """Replaces a variable by the values that other files give to that very name. With none, it stays unknown."""
    uses = [(each, name) for each in found if each.role in ("shipped", "test") and (name := telling_name(each.value))]
    names = list(dict.fromkeys(name for _, name in sorted(uses, key=lambda use: use[0].role)))[:_MOST_REFERENCES]
    by_name = {subject.name: subject for subject in subjects}
    values: dict[Found, list[Found]] = {}
    for path, content in tree.read([path for path in paths if role_of(path) != "mention"]) if names else ():
        if (file_name := path.rpartition("/")[2]) in names:  # a file that holds only the value
            content = f"{file_name}=".encode() + content
        if not (named := {name for name in names if name.encode() in content}):
            continue
        file = SourceFile(path, decode(content))
        role = role_of(path, file.text)
        for use, name in uses:
            if name in named and role in ("shipped", use.role) and _reaches(file, use.path):
                for each in file.candidates(file.text.find(name), name):
                    if is_floating(each.value) or by_name[use.subject].may_be_release(each.value):
                        pin = use._replace(path=path, line=file.line_of(each.position), value=each.value)
                        values.setdefault(use, []).append(pin)
    pins: dict[tuple[str, int | None, str, str, Host | None], Found] = {}
    for pin in (pin for each in found for pin in values.get(each, [each])):
        key = (pin.path, pin.line, pin.subject, pin.value.removeprefix("v"), pin.host)
        pins[key] = min(pins.get(key, pin), pin, key=lambda each: get_args(Role).index(each.role))
    return list(pins.values())


def _reaches(setter: SourceFile, path: str) -> bool:
    """A Dockerfile's or a workflow's variable is seen only by the files that it names."""
    return not _KEEPS_ITS_VARIABLES.fullmatch(setter.path) or path.rpartition("/")[2] in setter.text


def _submodules(gitmodules: str, tree: Tree, subjects: Sequence[Subject]) -> Iterator[Found]:
    for section in re.split(r"(?m)^\s*\[", gitmodules):
        keys = dict(re.findall(r"(?m)^[ \t]*(path|url)[ \t]*=[ \t]*(\S+)", section))
        repository = SourceFile("", keys.get("url", "").rstrip("/").rpartition("/")[2])
        if (path := keys.get("path", "")) in tree.submodules:
            for subject in (each for each in subjects if not each.is_carrier):
                sites = sites_in(repository, subject)
                if any(words.is_bare(site) and not words.is_other_project(site) for site in sites):
                    yield Found(path, None, subject.name, tree.submodules[path], role_of(path))
