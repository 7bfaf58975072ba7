"""Tells which parts of a source file are comments, by the file's name. Comments hold no pins."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath

# Strings are matched too, so that a `#` or `//` in an address starts no comment. None spans lines.
_STRING = r"""(?<!\w)(?:"(?:[^"\\\n]|\\.){0,2000}"|'[^'\n]{0,2000}')"""
_HASH = r"(?<!\S)#[^\n]*"
_SLASHES = r"(?<![^\s;,(){}\"'])(?://[^\n]*|/\*(?=[\s*\w])[\s\S]*?(?:\*/|\Z))"
_MARKUP = r"<!--[\s\S]*?(?:-->|\Z)"
_SYNTAXES = {
    _SLASHES: "c cc cpp cs cue go gradle groovy h java js json5 jsonc jsx kt kts mjs mod proto rs scala swift ts tsx",
    f"{_HASH}|{_SLASHES}": "bicep hcl jsonnet libsonnet nix nomad php tf tfvars",
    _MARKUP: "csproj html md props xml",
    r"(?<!\S)--[^\n]*": "hs lua sql",
    rf"{_HASH}|(?m:^[ \t]*;[^\n]*)": "cfg conf ini service",
    rf"{_HASH}|\{{#[\s\S]*?(?:#\}}|\Z)": "j2 jinja jinja2",
    r"(?!)": "json",
}
_OTHER = re.compile(rf"{_STRING}|(?P<comment>{_HASH}|(?m:^[ \t]*//[^\n]*))")
_BY_SUFFIX = {
    f".{suffix}": re.compile(f"{_STRING}|(?P<comment>{syntax})")
    for syntax, suffixes in _SYNTAXES.items()
    for suffix in suffixes.split()
}


class Comments:
    """`position in comments`. The text is only searched once a position is asked about."""

    def __init__(self, path: str, text: str) -> None:
        self._syntax, self._text = _BY_SUFFIX.get(PurePosixPath(path).suffix.lower(), _OTHER), text

    @cached_property
    def _edges(self) -> Sequence[int]:
        comments = (found for found in self._syntax.finditer(self._text) if found["comment"])
        return array("L", (edge for found in comments for edge in found.span()))

    def __contains__(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1
