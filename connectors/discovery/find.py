"""Applies every form to every file, and decides each pin's role."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from connectors.discovery.forms import addresses, assignments, blocks, downloads, packages, paths, words
from connectors.discovery.prose import is_prose
from connectors.discovery.references import telling_name
from connectors.discovery.roles import is_manifest, is_vendored, role_of
from connectors.discovery.sites import (
    COMMIT,
    Candidate,
    SourceFile,
    TooManyNamesError,
    is_reference,
    sites_in,
    within_limit,
)
from connectors.discovery.subjects import Subject
from connectors.discovery.trees import Tree
from connectors.formats.files import decode
from models.scan import Role
from models.versions.spelling import parse_spelling

# For each place where a name stands, the first form that finds something counts.
_FORMS = (
    addresses.in_address,
    downloads.through_base_address,
    downloads.by_release_command,
    addresses.as_image,
    downloads.in_archive_name,
    assignments.assigned,
    blocks.in_block,
    assignments.argument,
    assignments.in_tool_list,
)
# Any further ones stay floating.
_MOST_REFERENCES = 20
_MEDIA = re.compile(r"\.(?:png|jpe?g|gif|ico|webp|pdf|woff2?|ttf|gz|xz|zst|bz2|zip|tar|tgz|jar|mp4|so|a|exe|bin|img)$")


class Found(NamedTuple):
    path: str
    # None for a submodule, and for a version in the name of the file.
    line: int | None
    subject: str
    value: str
    role: Role
    foreign_variable: str | None = None
    # Of a package that an SBOM or an inventory lists.
    distro: str | None = None
    # The reason, in the role `dismissed`.
    dismissal: str = ""


@dataclass(frozen=True)
class Discovery:
    found: list[Found]
    # Why each file could not be read, by its path.
    unread: dict[str, str]
    files: int
    # How many more were found in the same files, in roles that were not asked for.
    others: int


def discover(tree: Tree, subjects: Sequence[Subject], roles: Collection[Role] = get_args(Role)) -> Discovery:
    wanted = [path for path in tree.paths if not (is_vendored(path) or _MEDIA.search(path)) and role_of(path) in roles]
    found: list[Found] = []
    reads: set[str] = set()
    unread, files = {}, 0
    for path, content in tree.read(wanted):
        files += 1
        if not (named := _named_in(path, content, subjects)):
            continue
        text = decode(content)
        reads |= set(re.findall(r"\$[({](\w+)", text))
        try:
            found += _submodules(text, tree, subjects) if path == ".gitmodules" else pins_in(path, text, named)
        except TooManyNamesError as error:
            unread[path] = str(error)
    pinned = {(each.subject, each.role) for each in found if not is_reference(each.value)}
    settled = [
        each._replace(role="mention") if _is_dead(each, reads) else each
        for each in found
        # The value of such a reference has been found where it is set.
        if not (is_reference(each.value) and {(each.subject, each.role), (each.subject, "shipped")} & pinned)
    ]
    settled = _with_references_followed(settled, tree, wanted, subjects)
    in_order = sorted((each for each in settled if each.role in roles), key=lambda each: (each.path, each.line or 0))
    return Discovery(in_order, tree.unread | unread, files, len(settled) - len(in_order))


def _with_references_followed(
    found: list[Found], tree: Tree, paths: Collection[str], subjects: Sequence[Subject]
) -> list[Found]:
    """A variable that another file sets, under a name that is not the engine's, such as `fc_version`."""
    names = {each: name for each in found if each.role == "shipped" and (name := telling_name(each.value))}
    by_name = {subject.name: subject for subject in subjects}
    wanted = sorted({(name, each.subject) for each, name in names.items()})[:_MOST_REFERENCES]
    values: dict[tuple[str, str], list[Found]] = {}
    for path, content in tree.read([path for path in paths if role_of(path) == "shipped"]) if wanted else ():
        for name, subject in (each for each in wanted if each[0].encode() in content):
            file = SourceFile(path, decode(content))
            for each in file.candidates(content.find(name.encode()), name):
                if by_name[subject].may_be_release(each.value):
                    pin = Found(path, file.line_of(each.position), subject, each.value, "shipped")
                    values.setdefault((name, subject), []).append(pin)
    return list(dict.fromkeys(pin for each in found for pin in values.get((names.get(each, ""), each.subject), [each])))


def _named_in(path: str, content: bytes, subjects: Sequence[Subject]) -> list[Subject]:
    """A quick look at the bytes, which rules out most files. Without its zeros, UTF-16 reads as ASCII."""
    written = (path.encode(errors="replace") + b"\n" + content).replace(b"\0", b"")
    lowered, as_text = written.lower(), written.decode("latin-1")
    may_install = packages.may_install(lowered)
    return [
        subject
        for subject in subjects
        if any(
            name.needle in lowered
            and (any(name.spans_in(as_text, lowered)) or (subject.is_carrier and any(name.after_numbers(lowered))))
            for name in subject.shortest_names
        )
        or (may_install and any(name.encode() in lowered for name in subject.packages))
        or any(pattern.search(as_text) for pattern in subject.images)
    ]


def _is_dead(found: Found, reads: set[str]) -> bool:
    """A makefile's note on what another program holds, which nothing reads."""
    is_makefile = bool(re.search(r"(?i)\.mk$|makefile", found.path))
    return is_makefile and found.foreign_variable is not None and found.foreign_variable not in reads


def pins_in(path: str, text: str, subjects: Sequence[Subject]) -> list[Found]:
    """Raises TooManyNamesError for a file that would take too long."""
    file = SourceFile(path, text)
    from_packages = within_limit(packages.installed(file, subjects))
    found: dict[tuple[int, str, str], Found] = {}
    for subject in subjects:
        candidates = [
            *(each for owner, each in from_packages if owner is subject),
            *within_limit(_candidates(file, subject)),
        ]
        for each in _with_commits_settled(file, subject, candidates):
            line = file.line_of(each.position)
            pin = Found(path, line or None, subject.name, each.value, _role(file, subject, each), each.foreign_variable)
            key = (line, subject.name, each.value.removeprefix("v"))
            # A message may repeat the variable that a download uses too.
            if key not in found or found[key].role == "mention":
                found[key] = pin
    return list(found.values())


def _candidates(file: SourceFile, subject: Subject) -> Iterator[Candidate]:
    for site in sites_in(file, subject):
        if not words.is_other_project(site):
            for each in next(filter(None, (form(site) for form in _FORMS)), []):
                yield (
                    each._replace(is_mention=True)
                    if site.start in file.comments or is_prose(file, site.start)
                    else each
                )
            yield from assignments.below_update_hint(site)
    yield from addresses.by_own_spelling(file, subject)
    yield from addresses.by_own_patterns(file, subject)
    yield from paths.named_by_path(file, subject)


def _with_commits_settled(file: SourceFile, subject: Subject, candidates: list[Candidate]) -> Iterator[Candidate]:
    """A commit beside a version only repeats it, unless it is another release. A carrier is known by its tags alone."""
    in_force = [each for each in candidates if not (each.is_mention or each.position in file.comments)]
    versions = {label for each in in_force if (label := parse_spelling(each.value).label)}
    for each in candidates:
        if each.value == "HEAD":  # a clone, which the file may move to a revision further down
            yield each._replace(is_mention=each.is_mention or any(other.value != "HEAD" for other in in_force))
        elif not re.fullmatch(COMMIT, each.value):
            yield each
        elif subject.is_carrier or (versions and subject.version_of(each.value) in {None, *versions}):
            yield each._replace(is_mention=True)
        else:
            yield each


def _role(file: SourceFile, subject: Subject, candidate: Candidate) -> Role:
    by_path = role_of(file.path)
    if by_path == "mention" or candidate.is_mention or candidate.position in file.comments:
        return "mention"
    is_module = bool((label := parse_spelling(candidate.value).label) and label.stamp)
    is_library = candidate.is_library or is_module or (is_manifest(file.path) and not candidate.is_download)
    return "library" if is_library and not subject.is_library else by_path


def _submodules(gitmodules: str, tree: Tree, subjects: Sequence[Subject]) -> Iterator[Found]:
    for section in re.split(r"(?m)^\s*\[", gitmodules):
        keys = dict(re.findall(r"(?m)^[ \t]*(path|url)[ \t]*=[ \t]*(\S+)", section))
        repository = SourceFile("", keys.get("url", "").rstrip("/").rpartition("/")[2])
        if (path := keys.get("path", "")) in tree.submodules:
            for subject in (each for each in subjects if not each.is_carrier):
                sites = sites_in(repository, subject)
                if any(words.is_bare(site) and not words.is_other_project(site) for site in sites):
                    yield Found(path, None, subject.name, tree.submodules[path], role_of(path))
