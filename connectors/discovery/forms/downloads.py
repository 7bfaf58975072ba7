"""The version in a download's address, however the address is put together."""

import re
from itertools import islice

from connectors.discovery.forms import words
from connectors.discovery.sites import SEGMENT, VERSION, Candidate, Site, is_reference, words_of

_DOWNLOAD = re.compile(
    r"/(?:releases/download|archive(?:/refs/(?:tags|heads))?|(?:tar\.gz|zip)(?:/refs/tags)?|tarball|zipball|releases/(?:release|nightly|master))"
    rf"""/(?:(?P<joined>v?["'`][ \t]*[+,])|(?P<value>{SEGMENT}))"""
    r"|/releases(?:/(?P<latest>latest)|/?[ \t]+(?P<suite>20[0-9]{6})[ \t])"
)
_PLACEHOLDER = re.compile(r"%(?:\[[0-9]\])?[sv]\b|\{[0-9]?\}")
_ARCHIVE = re.compile(r"\.(?:tar(?:\.\w+)?|t[gx]z|zip|rpm|deb)$")
_PLATFORM = re.compile(r"[-_.](?:linux|x86_64|amd64|aarch64|arm64)\b.*")
_IS_ASSIGNED = re.compile(r"""\b(\w+)[ \t]*(?:[:?]?=|:)[ \t]*["']?[^\s"'=]*/$""")
_RELEASE_COMMAND = re.compile(rf"""\bgh release download[ \t]+(?:.*[ \t])??["']?({VERSION}|v?\$[{{\w}}]+)(?![\w/])""")
_MOST_ARGUMENTS, _MOST_USES, _USED_WITHIN = 6, 5, 20_000


def downloaded(site: Site) -> list[Candidate]:
    return _from_path(site, site.end, site.right)


def _from_path(site: Site, position: int, path: str) -> list[Candidate]:
    if not (download := _DOWNLOAD.match(path)):
        return []
    expression = "%s" if download["joined"] else _ARCHIVE.sub("", next(filter(None, download.groups())))
    found = (
        _arguments(site, position) if _PLACEHOLDER.search(expression) else site.file.candidates(position, expression)
    )
    # A version that is given from outside the file still has to be accounted for.
    found = found or [Candidate(position, expression, is_mention=not is_reference(expression))]
    return [each._replace(is_download=True) for each in found]


def _arguments(site: Site, position: int) -> list[Candidate]:
    """The first release among the values that follow a format string."""
    file = site.file
    statement = re.sub(r"""^[^"'`]*["'`]""", "", file.rest_of_line(position))
    for _, line in file.lines_after(position, _MOST_ARGUMENTS):
        statement += line if statement.rstrip().endswith((",", "(", "+", "%")) else ""
    for argument in re.findall(rf"{VERSION}|[A-Za-z_]\w*", statement)[:_MOST_ARGUMENTS]:
        if found := [each for each in file.candidates(position, argument) if site.subject.may_be_release(each.value)]:
            return found
    return []


def through_base_address(site: Site) -> list[Candidate]:
    """As in `BASE=.../runc/releases`, with `$BASE/download/v1.2.8` further down."""
    variable, tail = _IS_ASSIGNED.search(site.left), re.match(r"""([\w/]*)["']?[ \t]*(?:$|[#;])""", site.right)
    if not (variable and tail and words.is_bare(site)):
        return []
    uses = re.compile(rf"[${{(] ?{variable[1]}\b ?[}})]*(?=/)").finditer(
        site.file.text, site.end, site.end + _USED_WITHIN
    )
    return [
        each
        for use in islice(uses, _MOST_USES)
        for each in _from_path(site, use.end(), tail[1].rstrip("/") + site.file.rest_of_line(use.end()))
    ]


def from_mirror(site: Site) -> list[Candidate]:
    """As in `.../runc/v1.2.8/runc.amd64` or `.../$VERSION/firecracker`."""
    after, before = re.match(rf"/({SEGMENT})/", site.right), re.search(rf"/({SEGMENT})/$", site.left)
    for segment in (each[1] for each in (after, before) if each and "//raw." not in site.left):
        if found := site.file.candidates(site.start, segment):
            return [each._replace(is_download=True) for each in found if site.subject.may_be_release(each.value)]
        if is_reference(segment) and not words.VERSION_WORDS.isdisjoint(words_of(segment)):
            return [Candidate(site.start, segment, is_download=True)]
    return []


def by_release_command(site: Site) -> list[Candidate]:
    is_repository = re.search(r"""(?:-R|--repo)[ =]["']?[\w.-]+/$""", site.left) and words.is_bare(site)
    command = _RELEASE_COMMAND.search(site.left + site.right) if is_repository else None
    return (site.file.candidates(site.end, command[1]) or [Candidate(site.end, command[1])]) if command else []


def in_archive_name(site: Site) -> list[Candidate]:
    """As in `firecracker-v1.13.1-x86_64.tgz`."""
    if site.prefix:
        return []
    if (named := re.match(rf"[-_]({VERSION})", site.suffix)) and _ARCHIVE.search(named[1]):
        found = [Candidate(site.start, _PLATFORM.sub("", _ARCHIVE.sub("", named[1])))]
    elif re.fullmatch("[-_]v?", site.suffix) and (name := re.match(SEGMENT, site.right)) and _ARCHIVE.search(name[0]):
        variable = re.match(r"[^})]*[})]+|\$\w+", name[0])
        found = site.file.candidates(site.end, variable[0]) if variable else []
    else:
        return []
    # A list of checksums keeps old entries.
    is_listed = bool(re.search(r"[0-9a-f]{64}", site.left + site.right))
    return [
        each._replace(is_mention=is_listed or not site.subject.may_be_release(each.value), is_download=True)
        for each in found
    ]
