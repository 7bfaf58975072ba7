"""A version in an address: a download, a repository with a revision, or an image."""

import re
from collections.abc import Iterator

from connectors.discovery.forms import downloads, words
from connectors.discovery.forms.assignments import EXPRESSION, may_be_pin, value_at
from connectors.discovery.roles import is_program
from connectors.discovery.sites import (
    REACH,
    SEGMENT,
    Candidate,
    Site,
    SourceFile,
    is_reference,
    is_value,
    numbers_before_name,
    words_of,
)
from connectors.discovery.subjects import Subject

_IS_IN_ADDRESS = re.compile(r"""(?:://|git@|github:|\w\.(?:com|org|io|dev|net)/)(?:[^\s"'<>]*[/:])?$""")
_IS_SLUG = re.compile(r"""(?:repo(?:sitory)?|name|image)["']?[ \t]*[:=][ \t]*["']?[\w.-]+/$""")
_IS_MODULE = re.compile(
    r"""\bgo (?:get|mod)\b|importpath|pkg:golang/|^[ \t]*(?:require|replace)?[ \t]*[\w./-]*$"""
    r"""|\b(?:name|package|path|module)["']?[ \t]*[:=][ \t]*["']?(?:github\.com|[\w.]+\.dev)/""",
    re.IGNORECASE,
)
_IS_MODULE_PATH = re.compile(r"""(?:^|[\s"'=,\[(])[\w-]+\.[a-z]+/(?:[\w.-]+/)*$""")
# A Homebrew formula's `head` is built only on request.
_IS_HEAD = re.compile(r"(?m)^[ \t]*head(?: do\s+url)?[ (][^\n]*\Z")
_REVISION = re.compile(rf"(?:\?(?:ref|rev|tag)=|[#@]|[ \t]+(?=v[0-9]))(?:refs/tags/|tag=|commit=)?(?P<value>{SEGMENT})")
_PAGE = re.compile(rf"/(?:blob|tree|commit|releases/tag)/(?P<value>{SEGMENT})")
_BRANCH_FLAG = re.compile(r"""(?:[ \t]-b|--branch)[ =]+(?P<value>["']?\S+)""")
_CHECKOUT = re.compile(r"\b(?:checkout|reset|switch)(?:[ \t]+-[\w-]+)*[ \t]+(?:tags/)?(?=[^-\s])")
_REVISION_KEY = re.compile(
    r"""(?:^[\s-]*|[,{(]\s*)["']?(?:source-|new)?"""
    r"""(?:rev|revision|ref|[tT]ag|version|commit|branch)["']?[ \t]*[:=][ \t]*"""
    r"|\bGIT_TAG[ \t]+"
)
_VERSION_KEY = re.compile(
    r"""\b(?P<name>\w{0,40}(?:version|tag|release))["']?[ \t]*[:?]?[:=][ \t]*["']?(?P<value>v?[0-9.]+)$""",
    re.IGNORECASE,
)
_IS_IMAGE = re.compile(r"""(?:FROM(?: --\S+)?|(?:image|name)["']?:|^\s*-|=|\brun .*)[:\s"']*[\w./${}-]*$""")
_LINES_TO_REVISION = 5


def in_address(site: Site) -> list[Candidate]:
    if not words.is_bare(site) or not (_IS_SLUG.search(site.left) or _IS_IN_ADDRESS.search(site.left)):
        return []
    if found := downloads.downloaded(site):
        return found
    if page := _PAGE.match(site.right):
        return [Candidate(site.end, page["value"], is_mention=True)] if is_value(page["value"]) else []
    is_module = bool(_IS_MODULE.search(site.left)) and "clone" not in site.file.command_around(site.start)
    if revision := _REVISION.match(site.right):
        # `HOST/PATH@VERSION` with no scheme is how Go names a module, and only `go install` makes a program of it.
        is_module = is_module or bool(
            site.right[0] in "@ \t" and _IS_MODULE_PATH.search(site.left) and not _is_installed(site)
        )
        return [each._replace(is_library=is_module) for each in site.file.candidates(site.end, revision["value"])]
    if site.right.startswith("/"):
        segment = re.match(rf"/({SEGMENT})", site.right)
        if segment and "github:" in site.left:  # a flake
            return site.file.candidates(site.end, segment[1])
    is_mirror = re.search(r"://\S*$", site.left) and not site.subject.is_default
    if (found := downloads.from_mirror(site) if is_mirror else []) or site.right.startswith("/"):
        return found
    is_head = site.file.path.endswith(".rb") and _IS_HEAD.search(site.file.text, max(site.start - REACH, 0), site.start)
    return [each._replace(is_library=is_module, is_mention=bool(is_head)) for each in _checked_out(site)]


def _is_installed(site: Site) -> bool:
    """By its own command, or by one that takes its module from a variable."""
    if re.search(r"\bgo(?:\W? (?:install|run)\b|:)|\bGO\W? install\b", site.file.command_around(site.start)):
        return True
    return bool(re.search(r"""\bgo (?:install|run) (?:-\S+ )*["']?[${]""", site.file.text))


def _checked_out(site: Site) -> list[Candidate]:
    """The revision that a repository's address is given, on its own line or just below."""
    file, command = site.file, site.file.command_around(site.start)
    is_clone = "clone" in command
    marker = _CHECKOUT if is_clone else _REVISION_KEY
    for start, line in [(site.end, site.right), *file.lines_after(site.end, _LINES_TO_REVISION)]:
        is_next_entry = re.match(r"\s*(?:[})\]\[]|- \w+:|[\w-]+:$)", line) or "://" in line
        if start != site.end and ("clone" in line if is_clone else is_next_entry):
            break
        if (found := marker.search(line)) and (values := value_at(file, start + found.end())):
            return values
        if found and is_clone and (given := EXPRESSION.match(line, found.end())) and is_reference(given[0]):
            return [Candidate(start + found.end(), given[0].strip("\"'"))]
    if not is_clone:
        return _revision_above(site)
    branch = _BRANCH_FLAG.search(command)
    named = file.candidates(site.end, branch["value"]) if branch else []
    return named or [Candidate(site.end, branch["value"].strip("\"'") if branch else "HEAD")]


def _revision_above(site: Site) -> list[Candidate]:
    """A sibling key may come first, as `tag` does before `repository`."""
    key = re.match(r"([ \t]+)\w+:", site.left)
    above = site.file.line_before(max(site.start - len(site.left) - 1, 0))
    sibling = key and re.match(rf"{key[1]}(?:tag|version):[ \t]*", above)
    found = value_at(site.file, site.start - len(site.left) - 1 - len(above) + sibling.end()) if sibling else []
    return [each for each in found if site.subject.may_be_release(each.value)]


def as_image(site: Site) -> list[Candidate]:
    is_image = site.left.endswith("/") or re.search(r"""(?:FROM|--from=|image["']?[:=])[ \t"']*$""", site.left)
    tag = re.match(rf":({SEGMENT})", site.right)
    found = site.file.candidates(site.end, tag[1]) if is_image and tag and words.is_bare(site) else []
    return [each._replace(is_mention=not may_be_pin(site, each.value)) for each in found]


def by_own_spelling(file: SourceFile, subject: Subject) -> Iterator[Candidate]:
    """A carrier's version that holds its name, such as `v1.33.5+k3s1`, needs no other clue."""
    for end in numbers_before_name(file, subject) if subject.is_carrier else ():
        key = _VERSION_KEY.search(file.line_before(end))
        # After a hyphen, the name may only mark the carrier's rebuild of another program.
        is_own = key and (file.text[end] == "+" or key["name"].lower() in words.VERSION_WORDS)
        if key and is_own and not words.holds_bound(key["name"]):
            start = end - len(key["value"])
            if (written := re.match(SEGMENT, file.rest_of_line(start))) and subject.may_be_release(written[0]):
                yield Candidate(start, written[0])


def by_own_patterns(file: SourceFile, subject: Subject) -> list[Candidate]:
    """A carrier's images and tarballs that do not bear its name."""
    return [
        each._replace(is_download=True, is_image=file.text[found.start("version") - 1] == ":")
        for pattern in subject.images
        for found in pattern.finditer(file.text)
        for each in _by_pattern(file, subject, found)
    ]


def _by_pattern(file: SourceFile, subject: Subject, found: re.Match[str]) -> list[Candidate]:
    position, written = found.start("version"), found["version"] or "latest"
    # `docker:dind` is also how prose names the image, and `docker:$GID` is a user and a group.
    is_used = bool(_IS_IMAGE.search(file.line_before(found.start())))
    if not is_reference(written):
        is_tag = file.text[position - 1] == ":"
        is_vague = is_tag and not (is_used or re.search(r"\.|-dind", written) or re.search("[/@]", found[0]))
        # In a program, `NAME:latest` is as often what it builds, or an example.
        return [Candidate(position, written, is_mention=is_vague or (is_program(file.path) and written == "latest"))]
    if values := file.candidates(position, written, accepts=lambda value: not is_reference(value)):
        # The variable may hold a variant that the patterns rule out.
        before, after = file.text[found.start() : position], file.text[found.end("version") : found.end()]
        return [each for each in values if any(p.fullmatch(before + each.value + after) for p in subject.images)]
    is_image = is_used or re.search(r"[/@]|-v?\*$", found[0]) or words.VERSION_WORDS.intersection(words_of(written))
    return [Candidate(position, written)] if is_image else []
