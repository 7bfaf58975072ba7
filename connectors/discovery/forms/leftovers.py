"""The rule of last resort: a version beside a name, in a form that no other rule reads. It is an unknown pin."""

import re
from collections.abc import Iterator

from connectors.discovery.forms import blocks, words
from connectors.discovery.prose import is_offer, is_prose, is_sentence
from connectors.discovery.roles import is_manifest, is_program
from connectors.discovery.sites import Candidate, Site, words_of
from models.versions.spelling import UNSURE

_NUMBER = r"(?<![A-Za-z0-9.])(?:v?[0-9]+(?:\.[0-9]+){1,2}(?:-?rc\.?[0-9]+)?|20[0-9]{6})(?![0-9]|\.[0-9])"
_VARIABLE = r"\$?\{\{[^{}\n]*\}\}|\$\{[^{}\n]*\}|\$\(\w+\)|\$(?!ref\b)\w+"
_VERSIONS = re.compile(rf"(?P<variable>{_VARIABLE})|{_NUMBER}")
_MAY_HOLD_VERSION = re.compile(r"(?i)ver|tag|rel|rev|build|\W[a-z]{1,3}\W*$")
_JOINED = re.compile(r"""([A-Za-z][\w.-]*?)(?:[-@]|["']?[ \t]*[:?]?[:=]+>?[ \t]*["']?)v?$""")
_KEY = re.compile(r"""\W*[\w.-]+\W+""")
_OF_A_PROJECT = re.compile(r"/(?:releases/download|archive|tags|blob|tree)/v?$")
_BOUND = re.compile(r"""(?:(?<![=-])[<>]=?|!=|\^|-[lg][te]|\b(?:least|since|before|after)(?: [\w-]+)?)[ \t"'(]*v?$""")
_COMPARISON = re.compile(r"""["'](?:[<>]=?|[lg][te])["']|(?i:compare)""")
_MOST_NESTED_LINES, _NEAR_LINES = 12, 2


def beside_name(site: Site) -> list[Candidate]:
    file = site.file
    if is_manifest(file.path) or file.path.endswith(".lock") or words.is_bound(site):
        return []
    # `firecracker_build = ...` may be the engine's, but `.../firecracker-go-sdk` and `RUNC_GO_VERSION` are not.
    is_key = re.match(r"""["']?[ \t]*[:?]?[:=][ \t"'$v0-9]""", site.right) and not site.left.endswith("/")
    is_own = words.is_bare(site) or words.names_its_version(site) or words.is_before_version(site)
    if not (is_own or (is_key and words.VERSION_WORDS.isdisjoint(words_of(site.suffix)))):
        return []
    hits = [each for each in (*_in_command(site), *_nearby(site)) if not each.value.startswith("0.0.0")]
    if not hits or is_sentence(file, site.start) or is_offer(file, site.start):
        return []
    is_compared = _COMPARISON.search(file.command_around(site.start))
    return [
        each._replace(value=each.value + UNSURE) for each in hits if not (is_compared or is_prose(file, each.position))
    ]


def _in_command(site: Site) -> Iterator[Candidate]:
    """The farther a number stands from the name, the more it has to look like a release."""
    file, subject = site.file, site.subject
    start, end = file.command_span(site.start)
    name_end = site.end - len(site.suffix)
    for found, each in _versions(site, start, end):
        before = file.text[start : found.start()]
        is_after = found.start() >= name_end
        if is_after and words.say_nothing(file.text[name_end : found.start()]):
            is_own = each.value.count(".") > 1 or each.value[0] == "v" or subject.may_be_release(each.value)
        elif subject.is_default or not subject.may_be_release(each.value):
            is_own = False
        elif is_after and re.fullmatch(r"\W*v?", file.text[site.end : found.start()]):
            is_own = True
        elif subject.is_carrier and not (is_after and (site.left.endswith("/") or "helm" not in before)):
            is_own = False  # a Helm release or a namespace may be named anything
        else:
            is_own = ("://" in before or not is_program(file.path)) and not _is_anothers(found, start, end)
        if is_own and not _BOUND.search(before):
            yield each


def _nearby(site: Site) -> Iterator[Candidate]:
    """In the block that the name opens, or within a few lines of it. So far off, only a release counts."""
    file, subject = site.file, site.subject
    is_script = file.path.endswith(".rb") or not is_program(file.path)  # Chef's recipes are Ruby
    # Any three numbers may be a carrier's, so only those of an action that sets it up count.
    if subject.is_default or not is_script or (subject.is_carrier and not site.right.startswith("@")):
        return
    is_block = blocks.opens_block(site)
    for start, line in blocks.nested(site, _MOST_NESTED_LINES) if is_block else _same_entry(site):
        for found, each in _versions(site, start, start + len(line)):
            before = line[: found.start() - start]
            is_release = subject.may_be_release(each.value) if subject.is_carrier else subject.is_tagged(each.value)
            is_own = (is_block and _KEY.fullmatch(before)) or not _is_anothers(found, start, start + len(line))
            if is_release and is_own and not _BOUND.search(before):
                yield each


def _same_entry(site: Site) -> Iterator[tuple[int, str]]:
    end = site.file.command_span(site.start)[1]
    yield end, site.file.rest_of_line(end)
    depth = blocks.indent(site.left)
    for start, line in site.file.lines_after(end, _NEAR_LINES):
        if blocks.indent(line) < depth or re.match(r"\s*(?:- |[})\]]|FROM |---)", line):
            return
        yield start, line


def _versions(site: Site, start: int, end: int) -> Iterator[tuple[re.Match[str], Candidate]]:
    for found in _VERSIONS.finditer(site.file.text, start, end):
        may_be_version = not found["variable"] or _MAY_HOLD_VERSION.search(found[0])
        if may_be_version and found.start() not in site.file.comments:
            values = (
                site.file.candidates(found.start(), found[0])
                if found["variable"]
                else [Candidate(found.start(), found[0])]
            )
            yield from ((found, each) for each in values if re.match(_NUMBER, each.value))


def _is_anothers(found: re.Match[str], start: int, end: int) -> bool:
    """As in `FROM golang:1.21 AS crun`, or `curl .../cni/$CNI_VERSION -o runc`."""
    before, after = found.string[start : found.start()], found.string[found.end() : end]
    if _OF_A_PROJECT.search(before) or ((joined := _JOINED.search(before)) and not words.say_nothing(joined[1])):
        return True
    own_words = (word for word in words_of(found["variable"] or "") if len(word) > 1 and not words.say_nothing(word))
    return any(word in (before + after).lower() for word in own_words)
