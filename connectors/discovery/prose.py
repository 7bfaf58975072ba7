"""Text for people inside a program: messages, help and descriptions. A version there is a mention."""

import re

from connectors.discovery.sites import SourceFile

_MESSAGE = re.compile(
    r"""(?:\b(?:echo|e?print(?:f|ln)?!?|die|fail|(?:fatal|warn(?:ing)?|info|debug)f?|errors\.New|\w{0,30}(?:Errorf?|Exception))"""
    r"""[ \t(]+(?:-\w[ \t]+)?f?|\b(?:help|description|summary|usage|msg|message)["']?[ \t]*[:=][ \t]*)"""
    r"""(?=\S* )(?:"[^"]*|'[^']*|`[^`]*)$""",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(
    r"(?i)\be\.g\.|\bfor example\b|\b(?:example|usage):|^[ \t-]*(?:description|title|reason|comment|note):"
)
_LITTLE_WORDS = re.compile(
    r"(?<=[A-Za-z'`] )(?:the|is|are|was|since|of|and|will|not|be|that|has|please|to|an?|you|or)(?= [\w'`])"
)
# What is printed into a file, a pipe or a variable is data.
_KEPT = re.compile(r"""(?<![=-])>(?![&=]|[ \t]*/dev/stderr)|\|(?!\|)|\$\((?:echo|printf)""")
_OFFER = re.compile(r"""\s*(?:["']?v?[0-9]+\.[0-9][\w.-]*["']?:|(?:sha256\s+)?[0-9a-f]{64}\s|DIST )""")
_LONGEST_PASSAGE = 4000
_PASSAGE = re.compile(
    r"""(?:\A|:\n|^#.{0,200}\n|\b(?:description|preface|notes|help|epilog) ?=)\s{0,80}r?(?P<quotes>"{3})"""
    r"""|<<-?[ \t]?["']?(?P<marker>\w{1,30})(?=.{0,20}\n(?:.{0,200}\n){0,3}[ \t]{0,20}(?i:usage)\b)""",
    re.MULTILINE,
)


def is_prose(file: SourceFile, position: int) -> bool:
    left = file.line_before(position)
    is_message = _MESSAGE.search(left) and not _KEPT.search(file.command_around(position))
    return bool(is_message or _EXAMPLE.search(left)) or _is_in_passage(file, position)


def is_sentence(file: SourceFile, position: int) -> bool:
    """A looser test, for hits whose own form says little."""
    is_comment = file.line_before(position).lstrip().startswith("# ")  # of a file that a program writes
    return is_comment or len(_LITTLE_WORDS.findall(file.command_around(position))) > 1


def is_offer(file: SourceFile, position: int) -> bool:
    """In a list of checksums or a table by version, which keep old entries."""
    return bool(_OFFER.match(file.line_before(position) + file.rest_of_line(position)))


def _is_in_passage(file: SourceFile, position: int) -> bool:
    """In a docstring, a long description, or a script's usage text."""
    text, start = file.text, max(position - _LONGEST_PASSAGE, 0)
    if file.path.endswith(".spec") and text.find("%changelog", 0, position) >= 0:
        return True
    if text.find('"""', start, position) < 0 and text.find("<<", start, position) < 0:
        return False
    return any(
        text.find(opening["quotes"] or opening["marker"], opening.end(), position) < 0
        # Quotes after an odd number of others close a string.
        and not (opening["quotes"] and text.count('"""', 0, opening.start("quotes")) % 2)
        for opening in _PASSAGE.finditer(text, start, position)
    )
