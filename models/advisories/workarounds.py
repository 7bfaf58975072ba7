"""Finds what advisories say can be done about a flaw short of upgrading."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from models.advisories.record import Advisory

MOST_CHARACTERS = 2000
CUT_NOTICE = "Cut short here: the advisory has the rest."

_MARKDOWN = MarkdownIt("commonmark", {"html": False})
# A line that is bold and nothing else serves as a heading, below every real one.
_BOLD_LINE = re.compile(r"^\*\*([^*\n]{1,60})\*\*:?[ \t\r]*$", re.MULTILINE)
_COMMENT = re.compile(r"<!--[^<>]*-->")
_TOPIC = re.compile(r"work[ -]?around|mitigat", re.IGNORECASE)
_HEADING = re.compile(r"\W*+(?:\w++\W++){0,3}(?:work[ -]?arounds?|mitigations?)\b(?! (?:is |was )?bypass)", re.I)
_LEAD_IN = re.compile(
    r"(?:^|(?<=[.!?] ))(?:as an? (?:\w+ )?(?:workaround|mitigation)|to (?:work ?around|mitigate)"
    r"|(?:an?|one|some|the) (?:\w+ )?workarounds? (?:is|are)|(?:workaround|mitigation)s?:)",
    re.IGNORECASE,
)
_TEMPLATE = re.compile(r"_?Is there a way for users to fix or remediate the vulnerability without upgrading\?_?")
_SENTENCE_END = re.compile(r"(?<=[.!?;]) ")
_UPGRADE = r"(?:upgrad|updat)(?:e|ing)(?: (?:\S+ )?to\b| immediately| as soon| is\b|\W*$)"
_DENIAL = re.compile(
    r"(?:(?:workaround|mitigation)s?: )?(?:"
    r"(?:no|none|nope|n/?a|not (?:applicable|available)|unknown|tbd)?(?: known| available| at this time)*$"
    r"|(?:\S+ ){0,5}(?:no|not aware of any) (?:\S+ ){0,3}(?:work[ -]?around|mitigation)"
    r"|(?:\S+ ){0,2}(?:workaround|mitigation)s? (?:\S+ ){0,5}not (?:available|known))",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(
    r"\b(?:but|however|(?:al)?though|unless|except|besides|beyond|other than|(?:apart|aside) from)\b"
    rf"(?! (?:to )?{_UPGRADE})",
    re.IGNORECASE,
)
_ONLY_UPGRADE = re.compile(
    r"(?:to mitigate(?: \w+){0,3}, )?(?:(?:no|none|please|all|users|you|we|should|must|are|advised|recommend|to),? )*"
    rf"{_UPGRADE}(?!.{{0,200}} (?:or|and) (?!v?\d|above|later|newer|higher))",
    re.IGNORECASE,
)


class _Block(NamedTuple):
    text: str
    # None for what is not a heading.
    level: int | None = None


def workarounds(records: Sequence[Advisory]) -> list[str]:
    """Paragraphs in quotation marks, and `CUT_NOTICE` if there were more. They are outside text: escape them.

    The databases copy one another's descriptions, so only the first of `records` that has any is quoted.
    """
    described = [list(_blocks(record.description)) for record in records if _TOPIC.search(record.description)]
    candidates = (_if_of_use(find(blocks)) for find in (_under_headings, _after_lead_in) for blocks in described)
    paragraphs = next(filter(None, candidates), [])
    for text in (text for record in records for text in record.workarounds):
        paragraphs += [each for each in _if_of_use([block.text for block in _blocks(text)]) if each not in paragraphs]
    return list(_quoted(paragraphs))


def _blocks(markdown: str) -> Iterator[_Block]:
    tokens = _MARKDOWN.parse(_BOLD_LINE.sub(r"###### \1", _COMMENT.sub("", markdown)))
    for before, token in pairwise([Token("start", "", 0), *tokens]):
        if token.type in ("fence", "code_block"):
            # Line by line, since commands that are run together mean something else.
            yield from (_Block(line) for line in token.content.splitlines() if line.strip())
        elif token.type == "inline" and (text := " ".join(_TEMPLATE.sub("", token.content).split())):
            yield _Block(text, int(before.tag[1]) if before.type == "heading_open" else None)


def _under_headings(blocks: list[_Block]) -> list[str]:
    found, section_level = [], None
    for text, level in blocks:
        if section_level and (level is None or level > section_level):
            found.append(text)
        elif level:
            section_level = level if _HEADING.match(text) else None
    return found


def _after_lead_in(blocks: list[_Block]) -> list[str]:
    """A CVE's description has no headings. What follows the first sentence often limits it, so that is kept."""
    for index, block in enumerate(blocks):
        if lead_in := _LEAD_IN.search(block.text):
            rest = takewhile(lambda each: each.level is None, blocks[index + 1 :])
            return [block.text[lead_in.start() :], *(each.text for each in rest)]
    return []


def _if_of_use(paragraphs: list[str]) -> list[str]:
    """Nothing, if all that they say is that there is no workaround, or to upgrade."""
    sentences = (sentence for paragraph in paragraphs for sentence in _SENTENCE_END.split(paragraph))
    return paragraphs if any(_offers_something(each.strip("_*.!?; ")) for each in sentences) else []


def _offers_something(sentence: str) -> bool:
    return bool(_EXCEPTION.search(sentence)) or not (_DENIAL.match(sentence) or _ONLY_UPGRADE.match(sentence))


def _quoted(paragraphs: list[str]) -> Iterator[str]:
    room = MOST_CHARACTERS
    for paragraph in paragraphs:
        if len(paragraph) > room:
            if room == MOST_CHARACTERS:
                yield f'"{paragraph[:room]}..."'
            yield CUT_NOTICE
            return
        room -= len(paragraph)
        yield f'"{paragraph}"'
