"""A document arranged as a brief. The HTML, PDF, Word and Excel files are all made from this."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from twosource.agent.report.charts import charts
from twosource.agent.report.document import (
    Block,
    Document,
    Heading,
    Paragraph,
    Table,
    lines_of,
    plain,
)
from twosource.agent.report.export.drawing import Drawing, draw
from twosource.agent.report.export.proofs import Proof, proofs
from twosource.agent.report.opening import opening
from twosource.agent.report.trust import SIGNS
from twosource.agent.schema import Report
from twosource.agent.text import languages

FEWEST_SECTIONS = 3  # for a list of contents
LONGEST_TITLE = 160  # a longer question is set as text

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Entry:
    block: Block
    anchor: str
    drawings: list[Drawing]  # a table's charts


@dataclass(frozen=True)
class Brief:
    title: str
    has_long_title: bool
    byline: str
    language: str
    is_rtl: bool
    summary: list[Entry]  # what stands before the first section, if there are sections
    legend: list[tuple[str, str]]  # each sign with its meaning
    contents: list[tuple[str, str]]  # each heading with its anchor
    body: list[Entry]
    proofs: dict[str, Proof]
    footer: str
    words: dict[str, str]  # fixed phrases


def arrange(report: Report, document: Document) -> Brief:
    report = Report.model_validate(_printable(report.model_dump()))
    document = Document.model_validate(_printable(document.model_dump()))
    say = partial(languages.phrase, document.language)
    bill = [block for block in document.blocks if _role(block) == "bill"]
    blocks = [block for block in document.blocks if block not in bill]
    legend = _legend(blocks, document.language)
    if legend:  # it moves up, under the summary
        old = " · ".join(" ".join(each) for each in legend if each[0] != SIGNS["confirmed"])
        blocks = [each for each in blocks if (_role(each), _text(each)) != ("trust", old)]
    entries = [
        Entry(block, f"part-{position}", _drawings(block, document.language))
        for position, block in enumerate(blocks)
    ]
    sections = [position for position, block in enumerate(blocks) if _role(block) == "section"]
    start = sections[0] if sections else 0
    is_long = len(sections) >= FEWEST_SECTIONS and opening(document) is not None
    outline = [each for each in entries if _role(each.block) in ("section", "sources")]
    title = " ".join(report.question.split())
    return Brief(
        title=title,
        has_long_title=len(title) > LONGEST_TITLE,
        byline=_byline(report, document.language),
        language=document.language,
        is_rtl=is_rtl(" ".join(_text(block) for block in blocks if _role(block) == "text")),
        summary=entries[:start],
        legend=legend,
        contents=[(_text(each.block), each.anchor) for each in outline if is_long],
        body=entries[start:],
        proofs=proofs(report, document),
        footer=" · ".join(["twosource", report.run_id, *map(_text, bill)]),
        words={key: say(key) for key in ("contents", "quotes", "sources")},
    )


def is_rtl(text: str, otherwise: bool = False) -> bool:
    """Say whether most words are written right to left. A Hebrew sentence may open with "BMW"."""
    kinds = Counter(unicodedata.bidirectional(word[0]) for word in re.findall(r"\w+", text))
    right, left = kinds["R"] + kinds["AL"], kinds["L"]
    return otherwise if right == left else right > left


def _printable(value: Any) -> Any:
    """Return dumped fields with a space for each character that XML forbids."""
    if isinstance(value, dict):
        return {key: _printable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_printable, value))
    return _NOT_IN_XML.sub(" ", value) if isinstance(value, str) else value


def _role(block: Block) -> str:
    return block.role if isinstance(block, Paragraph | Heading) else ""


def _text(block: Block) -> str:
    return " ".join(map(plain, lines_of(block)))


def _drawings(block: Block, language: str) -> list[Drawing]:
    return list(map(draw, charts(block, language))) if isinstance(block, Table) else []


def _legend(blocks: Sequence[Block], language: str) -> list[tuple[str, str]]:
    """Return the signs that a report's trust lines use. A short answer keeps its own legend."""
    if not any(_role(block) == "section" for block in blocks):
        return []
    said = " ".join(_text(block) for block in blocks if _role(block) == "trust")
    keys = {"confirmed": "two_sources"}
    return [
        (sign, languages.phrase(language, keys.get(label, f"legend_{label}")).rstrip(".。"))
        for label, sign in SIGNS.items()
        if sign in said
    ]


def _byline(report: Report, language: str) -> str:
    if not report.sources:
        return ""
    say = partial(languages.phrase, language)
    day = max(source.read_at.date() for source in report.sources)
    return f"{say('sources')}: {len(report.sources)} · {say('read_on', date=day)}"
