"""Reads a version at many tags or commits of a repository, in a few round trips however many there are."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from connectors.formats.files import decode
from connectors.git.clones import Clone, Clones
from connectors.git.extractors import UnreadableFileError, extract
from connectors.git.places import entry_of, pathspecs
from models.errors import without_credentials
from models.settings.carriers import Passages
from models.settings.watchlist import Extractor, Via
from models.versions.history import PinnedValue
from models.versions.spelling import parse_spelling

T = TypeVar("T")
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_SUBMODULE = "160000"
_LISTED_FILE = re.compile(r":[0-9]+ (?P<mode>[0-9]+) \w+ (?P<blob>\w+) A\0(?P<path>[^\0]*)\0|\w+ (?P<tree>\w+)\n")


class Found(NamedTuple):
    path: str
    value: str


def values_at(clone: Clone, extractor: Extractor, commits: Collection[str]) -> dict[str, list[Found]]:
    """The versions in each commit. A broken file holds none."""
    found = _read_at(clone, extractor.paths, commits, partial(_extracted, extractor))
    return {commit: _of_first_entry(extractor, each) for commit, each in found.items()}


def passages_at(clone: Clone, passages: Passages | None, commits: Collection[str]) -> dict[str, list[Found]]:
    if not passages:
        return {commit: [] for commit in commits}
    pattern = re.compile(passages.regex)
    return _read_at(clone, passages.paths, commits, lambda _, text: [each[0] for each in pattern.finditer(text)])


def _read_at(
    clone: Clone, paths: Sequence[str], commits: Collection[str], read: Callable[[str, str], list[str]]
) -> dict[str, list[Found]]:
    """What `read` finds in the path and text of each file. The clone needs only the commits themselves."""
    if not commits:
        return {}
    tree_of = dict(
        line.split() for line in clone.run("log", "--no-walk", "--format=%H %T", "--stdin", lines=commits).splitlines()
    )
    clone.fetch_objects(set(tree_of.values()))
    comparisons = [f"{_EMPTY_TREE} {tree}" for tree in set(tree_of.values())]
    listing = clone.run("diff-tree", "--stdin", "-r", "-z", "--no-abbrev", "--", *pathspecs(paths), lines=comparisons)
    files: dict[str, list[tuple[str, str, str]]] = {}
    for entry in _LISTED_FILE.finditer(listing):
        if entry["tree"]:
            in_tree = files.setdefault(entry["tree"], [])
        else:
            in_tree.append((entry["path"], entry["mode"], entry["blob"]))
    distinct = {file for listed in files.values() for file in listed}
    values = {(path, blob): read(path, blob) for path, mode, blob in distinct if mode == _SUBMODULE}
    for blob, content in clone.read_blobs(sorted({blob for _, mode, blob in distinct if mode != _SUBMODULE})):
        values |= {(path, blob): read(path, decode(content)) for path, _, its in distinct if its == blob}
    return {
        commit: [Found(path, each) for path, _, blob in files.get(tree, ()) for each in values[path, blob]]
        for commit, tree in tree_of.items()
    }


def _extracted(extractor: Extractor, path: str, text: str) -> list[str]:
    try:
        return extract(extractor, path, text)
    except UnreadableFileError:
        return []


def _of_first_entry(extractor: Extractor, found: list[Found]) -> list[Found]:
    first = min((entry_of(each.path, extractor.paths) for each in found), default=None)
    return [each for each in found if entry_of(each.path, extractor.paths) == first]


def resolve(clones: Clones, via: Via, values: Collection[str]) -> dict[str, list[PinnedValue]]:
    """The engine versions in the tag or commit of `via` that each value names. With none, `resolved` is None."""
    resolved = {
        value: [PinnedValue(value, each.value, f"{where} {each.path}") for each in listed]
        for value, where, listed in follow(clones, via, values, lambda clone, commits: values_at(clone, via, commits))
    }
    return {value: resolved.get(value) or [PinnedValue(value, None)] for value in values}


def follow(
    clones: Clones, via: Via, values: Collection[str], read: Callable[[Clone, set[str]], Mapping[str, T]]
) -> list[tuple[str, str, T]]:
    """Each value that names a tag or commit of `via`, where that is, and what `read` finds there."""
    commit_of = {value: commit for value in values if (commit := parse_spelling(value).commit)}
    tagged = [value for value in values if value not in commit_of]

    def read_at(clone: Clone, named: Mapping[str, tuple[str, str]]) -> list[tuple[str, str, T]]:
        found, repo = read(clone, {commit for _, commit in named.values()}), without_credentials(via.repo)
        return [(value, f"{repo} {name}", found[commit]) for value, (name, commit) in named.items() if commit in found]

    followed = []
    if tagged:
        followed += clones.with_tags(via.repo, lambda clone: read_at(clone, _tags_named(clone, via, tagged)))
    if commit_of:
        followed += clones.with_everything(via.repo, lambda clone: read_at(clone, _commits_named(clone, commit_of)))
    return followed


def _tags_named(clone: Clone, via: Via, values: Collection[str]) -> dict[str, tuple[str, str]]:
    targets = clone.tag_targets
    tag_of = {value: tag for value in values if (tag := next((t for t in _tags_for(via, value) if t in targets), None))}
    clone.fetch_tags(set(tag_of.values()))
    return {value: (tag, targets[tag]) for value, tag in tag_of.items()}


def _tags_for(via: Via, pinned: str) -> list[str]:
    number = re.match(r"v?([0-9.]*[0-9](?:-(?:rc|beta|alpha)\.?[0-9]+)?)", pinned)
    return [tag.replace("{pinned}", pinned).replace("{number}", number[1] if number else pinned) for tag in via.tags]


def _commits_named(clone: Clone, commit_of: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    asked = [f"{commit}^{{commit}}" for commit in commit_of.values()]
    answers = clone.run("cat-file", "--batch-check=%(objectname)", lines=asked).splitlines()
    return {value: (full[:12], full) for value, full in zip(commit_of, answers, strict=True) if " " not in full}
