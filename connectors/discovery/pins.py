"""Applies every form to one file, and decides each pin's role."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from connectors.discovery.forms import addresses, assignments, blocks, downloads, leftovers, packages, paths, words
from connectors.discovery.prose import is_offer, is_prose, is_sentence
from connectors.discovery.roles import is_manifest, is_program, is_workflow, role_of
from connectors.discovery.sites import (
    COMMIT,
    Candidate,
    Site,
    SourceFile,
    is_reference,
    sites_in,
    within_limit,
    words_of,
)
from connectors.discovery.subjects import Subject
from models.fleet.hosts import Host
from models.scan import Role
from models.versions.spelling import UNSURE, parse_spelling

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
    assignments.by_version_flag,
    blocks.by_sibling,
    leftovers.beside_name,
)
# A program with none of these holds no pin. That rules out half of a large tree at little cost.
_SIGNS_OF_A_VALUE = tuple(
    map(
        re.compile,
        (
            rb"\.[0-9](?<=[0-9]..)",
            rb"/(?:release|archive|tar|zip)",
            rb"latest",
            rb"dind",
            rb"clone ",
            rb"""["'`](?:[0-9a-f]{7}|v[0-9]{2}|main\b|master\b|stable\b)""",
        ),
    )
)


class Found(NamedTuple):
    path: str
    # None for a submodule, and for a version in the name of the file.
    line: int | None
    subject: str
    value: str
    role: Role
    foreign_variable: str | None = None
    # In an SBOM or an inventory: one of the hosts that have this build.
    host: Host | None = None
    # The reason, in the role `dismissed`.
    dismissal: str = ""
    # The bare version of a carrier whose engine is installed apart, as in `CONTAINERD_VERSION=2.1.4`.
    is_hint: bool = False


def named_in(path: str, content: bytes, subjects: Sequence[Subject]) -> list[Subject]:
    """A quick look at the bytes, which rules out most files. Without its zeros, UTF-16 reads as ASCII."""
    written = (path.encode(errors="replace") + b"\n" + content).replace(b"\0", b"")
    lowered, as_text = written.lower(), written.decode("latin-1")
    may_install = packages.may_install(path, lowered)
    if is_program(path) and not (may_install or any(sign.search(lowered) for sign in _SIGNS_OF_A_VALUE)):
        return []
    names_defaults = _may_name_defaults(path)
    named = []
    for subject in subjects:
        names = subject.sought_names if names_defaults or not subject.is_default else ()
        present = [name for name in names if name.needle in lowered]
        if (
            any(any(name.spans_in(as_text, lowered)) for name in present)
            or (subject.is_carrier and any(any(name.after_numbers(lowered)) for name in present))
            or (may_install and any(name.encode() in lowered for name in subject.packages))
            or any(pattern.search(as_text) for pattern in subject.images)
        ):
            named.append(subject)
    return named


def _may_name_defaults(path: str) -> bool:
    """In a program and its test data, Docker and containerd are what it talks to. On Windows they run no runc."""
    return not (is_program(path) or is_manifest(path) or "windows" in path.lower() or "testdata/" in path)


def pins_in(path: str, text: str, subjects: Sequence[Subject]) -> list[Found]:
    """Raises TooManyNamesError for a file that would take too long."""
    file, role = SourceFile(path, text), role_of(path, text)
    from_packages = within_limit(packages.installed(file, subjects))
    found: dict[tuple[int, str, str], Found] = {}
    for subject in subjects:
        candidates = [
            *(each for owner, each in from_packages if owner is subject),
            *within_limit(_by_pattern(file, subject)),
            *within_limit(_by_name(file, subject) if _may_name_defaults(path) or not subject.is_default else ()),
        ]
        for each in _without_repeats(file, subject, candidates):
            line, own_role = file.line_of(each.position), _role(file, subject, each, role)
            is_doubt = is_reference(each.value) or each.value.endswith(UNSURE)
            # One doubt is told once in a file.
            value = each.value.removeprefix("v") if subject.has_releases else ""
            key = (line if value and not is_doubt else 0, subject.name, value)
            # A message may repeat the variable that a download uses too.
            if key not in found or found[key].role == "mention":
                pin = Found(path, line or None, subject.name, each.value, own_role, each.foreign_variable)
                found[key] = pin._replace(is_hint=each.is_hint)
    return without_needless_hints(list(found.values()), subjects)


def without_needless_hints(found: Sequence[Found], subjects: Sequence[Subject]) -> list[Found]:
    """Docker's version only suggests runc's, which adds nothing where the same file pins runc."""
    by_name = {subject.name: subject for subject in subjects}
    pinned = {
        (each.path, each.role, engine)
        for each in found
        if (subject := by_name.get(each.subject)) and not subject.is_default
        for engine in subject.engines
    }
    return [
        each
        for each in found
        if not each.is_hint
        or by_name[each.subject].has_flaws
        or any((each.path, each.role, engine) not in pinned for engine in by_name[each.subject].engines)
    ]


def _by_pattern(file: SourceFile, subject: Subject) -> Iterator[Candidate]:
    for each in addresses.by_own_patterns(file, subject):
        is_text = any(test(file, each.position) for test in (is_prose, is_sentence, is_offer))
        yield each._replace(is_mention=each.is_mention or is_text)


def _by_name(file: SourceFile, subject: Subject) -> Iterator[Candidate]:
    for site in sites_in(file, subject):
        if words.is_other_project(site) or (subject.is_default and not _may_state_version(site)):
            continue
        for each in next(filter(None, (form(site) for form in _FORMS)), []):
            if _is_credible(site, each):
                is_mention = each.is_mention or site.start in file.comments or is_prose(file, site.start)
                yield each._replace(is_mention=is_mention, is_hint=subject.is_default)
        yield from (each._replace(is_hint=subject.is_default) for each in assignments.below_update_hint(site))
    if not subject.is_default:
        yield from addresses.by_own_spelling(file, subject)
        yield from paths.named_by_path(file, subject)


def _may_state_version(site: Site) -> bool:
    """`DOCKER_TAG` is some image's, and `docker:$VERSION-cli` holds no engine."""
    is_own = words.is_bare(site) or words.names_its_version(site) or words.is_before_version(site)
    if not is_own or words.has_foreign_prefix(site) or "tag" in words_of(site.suffix):
        return False
    return not (site.suffix and re.search(rf"{re.escape(site.token)}\W{{0,3}}-cli\b", site.file.text))


def _is_credible(site: Site, candidate: Candidate) -> bool:
    """`docker`, `kind` and `FC` mean other things too, so they count only with a number that fits."""
    subject, value = site.subject, candidate.value.removesuffix(UNSURE)
    if site.is_abbreviated:
        return subject.may_be_release(value)
    if not subject.is_default:
        # `.../provider-talos` is another project, unless its tag is the carrier's own, as `v1.33.5-rke2r1` is.
        is_namesake = subject.is_carrier and site.left.endswith("/") and words.has_foreign_prefix(site)
        return not is_namesake or subject.name in value
    if is_reference(value):
        return candidate.is_download
    return subject.may_be_release(value) or (words.names_its_version(site) and subject.may_be_release(f"{value}.0"))


def _without_repeats(file: SourceFile, subject: Subject, candidates: list[Candidate]) -> Iterator[Candidate]:
    """Leaves out what only repeats a version that the file states: its commit, its clone, or a use of it."""
    read = [each for each in candidates if not each.value.endswith(UNSURE)]
    in_force = [each for each in read if not (each.is_mention or each.position in file.comments)]
    versions = {label for each in in_force if (label := parse_spelling(each.value).label)}
    # The numbers that are in force anywhere in the file, and those of each line that a rule has read in any role.
    stated = {(None, _number(each.value)) for each in in_force} | {
        (file.line_of(each.position), _number(each.value)) for each in read
    }
    for each in candidates:
        if each.value.endswith(UNSURE):
            number = _number(each.value)
            if not {(None, number), (file.line_of(each.position), number)} & stated:
                yield each
        elif is_reference(each.value):
            # A function of a program that states the version too.
            yield each._replace(is_mention=each.is_mention or bool(versions and is_program(file.path)))
        elif each.value == "HEAD":  # a clone, which the file may move to a revision further down
            yield each._replace(is_mention=each.is_mention or any(other.value != "HEAD" for other in in_force))
        elif not re.fullmatch(COMMIT, each.value):
            yield each
        # A carrier is known by its tags alone.
        elif subject.is_carrier or (versions and subject.version_of(each.value) in {None, *versions}):
            yield each._replace(is_mention=True)
        else:
            yield each


def _number(value: str) -> str:
    found = re.search(r"[0-9]+(?:\.[0-9]+)+|[0-9]{8}", value)
    return found[0] if found else value


def _role(file: SourceFile, subject: Subject, candidate: Candidate, role_of_file: Role) -> Role:
    if role_of_file == "mention" or candidate.is_mention or candidate.position in file.comments:
        return "mention"
    is_module = bool((label := parse_spelling(candidate.value).label) and label.stamp)
    is_library = candidate.is_library or is_module or (is_manifest(file.path) and not candidate.is_download)
    if is_library and not subject.is_library:
        return "library"
    # What a workflow only runs goes with its machine, unless that is the user's own.
    is_tool = (candidate.is_hint or candidate.is_image) and is_workflow(file.path) and "self-hosted" not in file.text
    return "test" if is_tool else role_of_file
