"""A version on the line of its name: a variable, a key, a constant, a flag, or a script's argument."""

import re

from connectors.discovery.forms import words
from connectors.discovery.sites import COMMIT, VERSION, Candidate, Site, SourceFile, is_floating

# What may stand between a name and its value: a closing quote, a type, and the sign.
_ASSIGNED = re.compile(
    r"""["'\]]{0,2}(?:[ \t:]+[\w&'\[\]]+(?=[ \t]*=))?[ \t]*"""
    r"""(?:(?P<comparison>[<>!=~]=|[<>])|=>|[:?|]{0,2}=|:(?!:))[ \t]*"""
)
# `ENV NAME value`, `--flag value`, `set(NAME value)`, `getenv("NAME", "default")`
_FOLLOWED = re.compile(r"""[ \t]+(?=["']?v?[0-9]|latest\b)|["'][ \t]*(?:,|\)?[ \t]*(?:\|\||\?\?|or))[ \t]*(?=["'])""")
EXPRESSION = re.compile(r"""["']?(?:\$\{[^{}\n]*\}|\$\([\w]+\)|%\{\??\w+\}|\{\{[^{}\n]*\}\}|[\w.+~:*$-])+""")
_LIST = re.compile(rf"""[\[("']*+(?>{VERSION})(?:[ \t"',]++(?>{VERSION}))+|[\[(]["']?(?>{VERSION})["']?[\])]""")
_QUOTED_VERSION = re.compile(rf"""["']({VERSION})["']""")
_INSTALLS = re.compile(r"\b(?:conda|(?:micro)?mamba|pixi)\b")
_VERSION_FLAG = re.compile(r"\s--(?:version|channel)[ =]+")


def value_at(file: SourceFile, position: int) -> list[Candidate]:
    """The value that starts here, or else the version that is wrapped in a call or given as a fallback."""
    rest = file.rest_of_line(position)
    if listed := _LIST.match(rest):
        return [Candidate(position + each.start(), each[0]) for each in re.finditer(VERSION, listed[0])]
    expression = EXPRESSION.match(rest)
    is_plain = expression and not re.match(r"""[(\[/]""", rest[expression.end() :])
    if expression and is_plain and (found := file.candidates(position, expression[0])):
        return found
    wrapped = _QUOTED_VERSION.search(rest) if re.match(r"[\w.:&]+[(\[]|\$?\{\{|\$\{|\(", rest) else None
    return [Candidate(position, wrapped[1])] if wrapped else []


def assigned(site: Site) -> list[Candidate]:
    is_stated = words.names_its_version(site)
    if not (is_stated or words.is_bare(site)):
        return []
    if is_stated and site.left.endswith("<") and (sign := re.match(">", site.right)):  # an XML element
        is_comparison = False
    elif sign := _ASSIGNED.match(site.right):
        is_comparison = bool(sign["comparison"]) and not (sign[0] == "==" and _INSTALLS.search(site.left))
    elif is_stated and (sign := _FOLLOWED.match(site.right)):
        # In a message or a sentence, other words come first.
        is_comparison = (
            not re.search(r"""(?:^|ENV|ARG|%global|%define|[("'])[ \t]*$""", site.left) and site.token[0] != "-"
        )
    else:
        return []
    found = value_at(site.file, site.end + sign.end())
    if not is_stated:  # `runc: 1.2.8` is a pin, but `runc: "*"` or `firecracker_memory: 0.5` says nothing
        found = [each for each in found if each.value == "latest" or not is_floating(each.value)]
    variable = site.token if words.has_foreign_prefix(site) else None
    is_sure = is_stated and not variable
    return [
        each._replace(
            is_mention=is_comparison or words.is_bound(site) or not (is_sure or may_be_pin(site, each.value)),
            # A module's path, in a table of dependencies.
            is_library=not is_stated and bool(re.search(r"\w\.\w+/[\w.-]+/$", site.left)),
            foreign_variable=variable,
        )
        for each in found
    ]


def may_be_pin(site: Site, value: str) -> bool:
    return is_floating(value) or bool(re.fullmatch(COMMIT, value)) or site.subject.may_be_release(value)


def in_tool_list(site: Site) -> list[Candidate]:
    given = re.match(rf"[ \t]+({VERSION}|latest)", site.right)
    is_listed = site.file.path.endswith(".tool-versions") and site.prefix == site.suffix == ""
    return [Candidate(site.end, given[1])] if given and is_listed else []


def below_update_hint(site: Site) -> list[Candidate]:
    """A comment for Renovate says whose version the next line holds."""
    if not (re.search(r"renovate:.*\b(?:dep|package)Name=\S*$", site.left) and words.is_bare(site)):
        return []
    for start, line in site.file.lines_after(site.end, 1):
        if (sign := re.search(r"[:=]+[ \t]*", line)) and "datasource=go " not in site.left:
            return [each for each in value_at(site.file, start + sign.end()) if site.subject.may_be_release(each.value)]
    return []


def by_version_flag(site: Site) -> list[Candidate]:
    """As in `helm install NAME .../kata-deploy --version 3.2.0`."""
    start, end = site.file.command_span(site.start)
    flag = _VERSION_FLAG.search(site.file.text, start, end)
    is_argument = re.match(r"""["']?(?:\s|$)""", site.right) and re.search(r"""[\s/"']$""", site.left)
    is_installed = re.search(r"\b(?:install|upgrade|template|pull)\b", site.file.text[start : site.start])
    # A chart is named by its address, and its release or namespace may be named anything.
    is_chart = (
        site.left.endswith("/") or "--repo" in site.file.text[start:end] or "helm" not in site.file.text[start:end]
    )
    if not (flag and is_argument and is_installed and is_chart and words.is_bare(site)):
        return []
    expression = EXPRESSION.match(site.file.rest_of_line(flag.end()))
    return value_at(site.file, flag.end()) or (
        [Candidate(flag.end(), expression[0].strip("\"'"))] if expression else []
    )


def argument(site: Site) -> list[Candidate]:
    given = re.match(rf"""(?:[ \t]+(?:--version[ =]|-v )?|\()["']?({VERSION})""", site.right)
    return [Candidate(site.end, given[1])] if given and words.is_installer(site) else []
