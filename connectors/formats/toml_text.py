"""Parses TOML within the limits. They are checked first: a dotted key costs tomllib the square of its length."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

from connectors import limits

# A closing quote is optional, so that a string that lacks one is passed over once.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#.*"
)
_LONG_WORD = re.compile(rf"\b\w{{{limits.TOML_WORD_CHARACTERS + 1}}}")
_DEEP_KEY = re.compile(rf"(?:\.[^.,=\n]*+){{{limits.NESTING}}}")


def parse_toml(text: str, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    """Raises ValueError, of which LimitError is a kind."""
    bare = _STRING_OR_COMMENT.sub("", text)
    limits.check_count(sum(map(bare.count, ".=,[{")), limits.TOML_VALUES, "keys and values")
    if _DEEP_KEY.search(bare):
        raise limits.LimitError(limits.TOO_DEEP)
    if _LONG_WORD.search(bare):
        raise limits.LimitError(f"a key or number is over the limit of {limits.TOML_WORD_CHARACTERS:,} characters")
    try:
        return limits.within_nesting(tomllib.loads(text, parse_float=parse_float))
    except RecursionError:
        raise limits.LimitError(limits.TOO_DEEP) from None
