"""The many ways to set and to use a variable, rewritten as the shell's, which `Variables` follows."""

import re

from connectors.formats.comments import Comments
from connectors.formats.variables import Variables

_NAME = r"(?:\w*\.){0,3}([A-Za-z_]\w*)"
_USES = re.compile(
    rf"\$\{{{_NAME}(?:##?v|/#?v//?|(?:%%?|/)@[^{{}}]*|:?\?[^{{}}]*)?\}}"  # Terraform, ${X#v}, ${X%@*}
    rf"|\$?\{{\{{-? *(?:user +`)?{_NAME}`? *-?\}}\}}"  # workflows, Go templates, Packer
    rf"|(?<![$%{{])#?\{{{_NAME}\}}(?!\}})"  # Python, Ruby, Rust
    r"""|\$\{\w+\[["']?(\w+)["']?\]\}"""  # a shell's table
)
_SETTINGS = re.compile(
    r"""(?m)^[ \t]{0,40}(?:ENV[ \t]+(\w+)[ \t]+|"(\w+)":[ \t]*|set\((\w+)[ \t]+|\w*\[["']?(\w+)["']?\]="""
    r"""|variable[ \t]+"(\w+)"[ \t]*\{[^{}]{0,300}?\bdefault[ \t]*=[ \t]*)(?P<value>"[^"\n]{1,200}"|[\w.+-]+)"""
)
_MEMBER = r"(?:v?[0-9]+\.[0-9]|20[0-9]{6})[\w.+~-]*+|latest\b"
_LIST = re.compile(
    r"""(?<!\w)(?P<name>\w++)["']?[ \t]*[:?+]?[:=][ \t]*(?:toset\()?"""
    rf"""(?P<members>[\[(](?:[\s"',]*+(?:{_MEMBER})){{1,32}}[\s"',]*[\])]"""
    rf"""|(?:(?:[ \t"',]|\\\n)*+(?:{_MEMBER})){{2,32}}(?=[ \t"']*(?:#|$))"""
    rf"""|(?:\s*\n[ \t]*- ["']?(?:{_MEMBER})["']?){{1,32}})""",
    re.MULTILINE,
)
_LOOP = re.compile(
    r"(?:\bfor[ \t]+(?P<name>\w+)[ \t]+in[ \t]|\$\(foreach[ \t]+(?P<make>\w+),"
    r"|\b(?P<key>loop|with_items|for_each) *[:=])"
    r"(?P<items>(?(make)[^,\n]|(?:\\\n|[^;:\n])){1,300})"
)
# The variable in which Ansible and Terraform hand over each member.
_LOOP_KEYS = {"loop": "item", "with_items": "item", "for_each": "value"}
_GENERIC = re.compile(r"_*(?:version|tag|release|rev|revision|commit|latest|branch|item|value)_*", re.IGNORECASE)


def as_shell(expression: str) -> str:
    expression = re.sub(r"^v(?=\$\{\w+[#/]+v)", "", expression)  # v${X#v} puts back what it takes off
    return _USES.sub(lambda use: f"${{{next(filter(None, use.groups()))}}}", expression)


def variables_of(text: str, comments: Comments) -> Variables:
    settings = (each for each in _SETTINGS.finditer(text) if each.start("value") not in comments)
    values = [(next(filter(None, each.groups())), each["value"]) for each in settings]
    values += _members(text, comments)
    return Variables(text + "".join(f"\n{name}={value}" for name, value in values), comments)


def _members(text: str, comments: Comments) -> list[tuple[str, str]]:
    """Each version of a list, as a value of the list's own name and of the variables that loop over it."""
    members = [
        (_LOOP_KEYS.get(listed["name"], listed["name"]), each)
        for listed in _LIST.finditer(text)
        if listed.start() not in comments
        for each in re.findall(_MEMBER, listed["members"])
    ]
    lists = {name for name, _ in members}
    for loop in _LOOP.finditer(text):
        variable = loop["name"] or loop["make"] or _LOOP_KEYS[loop["key"]]
        items = re.findall(rf"{_MEMBER}|[A-Za-z_]\w*", re.sub(r"\b(?:toset|var|local)\b", "", loop["items"]))
        # A loop that also runs over something unknown leaves its variable unknown.
        if loop.start() not in comments and all(each in lists or re.fullmatch(_MEMBER, each) for each in items):
            members += [(variable, f"${{{each}}}" if each in lists else each) for each in items]
    return members


def telling_name(expression: str) -> str | None:
    """The variable that it uses, unless any file could mean something else by that name."""
    use = re.fullmatch(r"v?\$[{(]?([A-Za-z_]\w{3,})[})]?", as_shell(expression))
    return use[1] if use and not _GENERIC.fullmatch(use[1]) else None
