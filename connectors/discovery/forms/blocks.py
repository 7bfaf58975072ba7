"""A version below its name: a nested key, a list's entry, an RPM spec, or a table of checksums."""

import re
from collections.abc import Iterator

from connectors.discovery.forms import words
from connectors.discovery.forms.assignments import value_at
from connectors.discovery.sites import VERSION, Candidate, Site, is_floating
from models.versions.spelling import UNSURE

_LONGEST_BLOCK, _LONGEST_TABLE, _LONGEST_ENTRY = 60, 400, 15
_OPENS_BLOCK = re.compile(r"""["']?(?::[ \t]*(?:#.*)?|[ \t]*(?:[:=]>?)?[ \t]*[&\w.]*[ \t]*[{(\[])[ \t]*$""")
_OPENS_INLINE = re.compile(r"""["']?[ \t]*[:=]?[ \t]*\{""")
_OVERRIDES = re.compile(r"\.override(?:Attrs)?$")
_NAME_KEY = r"""["']?(?:p?name|pkgname|repo|id|package|component)["']?[ \t]*[:=][ \t]*["']?"""
_IS_NAMED = re.compile(rf"(?P<indent>[ \t-]*)(?:[{{]?[ \t]*){_NAME_KEY}$", re.IGNORECASE)
_VERSION_KEY = re.compile(
    r"""(?:^[ \t-]*|[{,][ \t]*)["']?(?P<key>(?:(?:latest|default|pinned)_?)?version|pkgver|tag|rev|revision"""
    r"""|ref|commit|latest|default|value)["']?[ \t]*[:=]>?[ \t]*""",
    re.IGNORECASE,
)
_ENTRY = re.compile(
    r"""(?P<indent>[ \t-]*)(?:(?:ARG|ENV|export|readonly|local|const)[ \t]+)?["'<]?(?P<key>[A-Za-z_][\w-]*)["']?"""
    r"""[ \t]*(?:[:?]?[:=]|>)[ \t]*"""
)
_ENDS_VALUE = re.compile(r"""["',;]*\s*(?:$|#|</)""")
_NAMING_KEY = re.compile(r"(?i)(?:name|chart|repo|repository|package|project|tool|binary|image)$|^pn$")
_VERSION_AS_KEY = re.compile(rf"""[ \t-]*["']?({VERSION})["']?[ \t]*(?::|=>?)""")


def in_block(site: Site) -> list[Candidate]:
    is_stated = words.names_its_version(site)
    if _OVERRIDES.match(site.suffix) and site.right.endswith("{"):  # a Nix package, built at another version
        return list(_under_keys(site, list(nested(site, _LONGEST_ENTRY)), is_stated, is_sure=True))
    if words.is_bound(site) or not (is_stated or words.is_bare(site) or words.names_its_checksums(site)):
        return []
    if named := _IS_NAMED.match(site.left):
        if words.has_foreign_prefix(site) and not is_stated:
            return []
        lines = [(site.end, site.right), *_rest_of_entry(site, len(named["indent"]))]
    elif _OPENS_INLINE.match(site.right) and "}" in site.right:
        lines = [(site.end, site.right.partition("}")[0])]
    elif site.left.strip().startswith("[") and site.right.startswith("]"):
        lines = list(_rest_of_entry(site, 0))
    elif opens_block(site):
        lines = list(nested(site, _LONGEST_TABLE if words.names_its_checksums(site) else _LONGEST_BLOCK))
    else:
        return []
    is_packaging = site.file.path.endswith((".spec", "BUILD"))
    return [*_under_keys(site, lines, is_stated, is_sure=is_packaging or not named), *_first_of_tables(site, lines)]


def opens_block(site: Site) -> bool:
    return bool(_OPENS_BLOCK.match(site.right)) and not re.search(
        r"\b(?:func|def|fn|if|for|class|type|case)\b", site.left
    )


def by_sibling(site: Site) -> list[Candidate]:
    """The name is one key's value and the version another's, as with `PKG_NAME` and `PKG_VERSION`, or a chart."""
    own = _ENTRY.match(site.left)
    is_value = own and re.fullmatch(r"""["']?(?:\S*/)?""", site.left[own.end() :]) and _ENDS_VALUE.match(site.right)
    if not (own and is_value and words.is_bare(site)) or words.has_foreign_prefix(site):
        return []
    stem = re.sub(r"(?i)[-_]?name$", "", own["key"]).lower()
    is_naming = _NAMING_KEY.search(own["key"])
    # Any three numbers may be a carrier's, so the key has to say more.
    if site.subject.is_carrier and not is_naming:
        return []
    found = []
    for start, entry in _siblings(site, own):
        is_paired = bool(stem) and words.is_general_version_key(entry["key"].lower().removeprefix(stem))
        if is_paired or words.is_general_version_key(entry["key"]):
            is_sure = is_naming or "://" in site.left or entry["key"].lower().startswith(stem)
            releases = (
                each for each in value_at(site.file, start + entry.end()) if site.subject.may_be_release(each.value)
            )
            found += [each if is_sure else each._replace(value=each.value + UNSURE) for each in releases]
    return found


def _siblings(site: Site, own: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """The other keys of the same mapping, or the assignments around it."""
    depth, starts_item = indent(site.left), "-" in own["indent"]
    above = [] if starts_item else site.file.lines_before(site.start, _LONGEST_ENTRY)
    for lines in (above, site.file.lines_after(site.end, _LONGEST_ENTRY)):
        for start, line in lines:
            entry, is_item = _ENTRY.match(line), line.lstrip().startswith("- ") and indent(line) == depth
            is_next = line.startswith(("---", "[", "FROM ")) or (
                entry and entry["key"] == own["key"] and indent(line) == depth
            )
            if indent(line) < depth or is_next or (is_item and lines is not above):
                break
            if entry and indent(line) == depth:
                yield start, entry
            if is_item:
                break


def indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t-"))


def nested(site: Site, most: int) -> Iterator[tuple[int, str]]:
    for start, line in site.file.lines_after(site.end, most):
        if indent(line) <= indent(site.left + site.token):
            return
        yield start, line


def _rest_of_entry(site: Site, depth: int) -> Iterator[tuple[int, str]]:
    for start, line in site.file.lines_after(site.end, _LONGEST_BLOCK if depth else _LONGEST_ENTRY):
        starts_another = re.match(rf"[ \t]*(?:- |\[|---|%package|{_NAME_KEY})", line, re.IGNORECASE)
        if indent(line) < depth or (indent(line) == depth and starts_another) or line.startswith("---"):
            return
        yield start, line


def _under_keys(site: Site, lines: list[tuple[int, str]], is_stated: bool, is_sure: bool) -> Iterator[Candidate]:
    outermost = min((indent(line) for start, line in lines if start != site.end), default=0)
    for start, line in lines:
        for key in _VERSION_KEY.finditer(line):
            if key["key"].lower() in ("default", "value") and not is_stated:
                continue
            # A deeper key may be a part's own, such as the guest kernel's.
            is_own = (is_sure or is_stated) and (start == site.end or indent(line) == outermost)
            for each in value_at(site.file, start + key.end()):
                is_release = not is_floating(each.value) and site.subject.may_be_release(each.value)
                yield each._replace(is_mention=not (is_own or is_release))


def _first_of_tables(site: Site, lines: list[tuple[int, str]]) -> Iterator[Candidate]:
    """A table of checksums offers many versions. Its first is the default."""
    table_indent = None
    for start, line in lines:
        if table_indent is not None and indent(line) >= table_indent:
            continue
        table_indent = None
        if key := _VERSION_AS_KEY.match(line):
            table_indent = indent(line)
            yield Candidate(start + key.start(1), key[1], is_mention=not site.subject.may_be_release(key[1]))
