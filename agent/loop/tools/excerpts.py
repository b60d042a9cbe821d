"""Showing a model a part of a stored page, marked as data."""

from collections.abc import Iterator
from typing import Literal

from twosource.agent.loop.state import LoopState, Refusal
from twosource.agent.research.read import excerpt
from twosource.agent.runtime.roles import as_data
from twosource.agent.text import ranking, spans, words
from twosource.agent.text.spans import Span
from twosource.integrations.pages import Link, Page

MOST_LINKS = 6
FRAME_CHARS = 700  # left for the page's address, title and links


View = Literal["best", "outline", "in_order"]


def show(state: LoopState, page: Page, focus: str, part: int = 1, view: View = "best") -> str:
    """Return a page's best passages for `focus`, its outline, or one part of it in order."""
    state.add(page)
    chars = max(state.chars - FRAME_CHARS, state.chars // 2)
    if view == "best":
        parts = ranking.in_parts(page.text, [focus or state.question], chars)
    else:  # a part's number must mean the same in every round
        parts = [
            [span] for span in ranking.in_order(page.text, state.run.config.passage_chars // 2)
        ]
    if view == "outline":
        state.learn((page.url, view))
        return as_source(page.url, *_outline(page, [span for (span,) in parts]))
    if not 1 <= part <= len(parts):
        raise Refusal(f"This page has parts 1 to {len(parts)}.")
    shown = parts[part - 1]
    state.learn(*((page.url, passage) for passage in shown))
    links = _links(page, focus or state.question)
    state.offer(link.url for link in links)
    dated = f"snapshot of {page.snapshot}" if page.snapshot else f"published {page.dated or '?'}"
    return as_source(
        f"{page.url} ({dated}; part {part} of {len(parts)})",
        f"# {page.title}",
        "\n[…]\n".join(excerpt(page, passage) for passage in shown),
        *(f"Link: {link.text} {link.url}" for link in links),
    )


def as_source(*lines: str) -> str:
    return "<data>\n" + as_data("\n".join(lines)) + "\n</data>"


def _outline(page: Page, parts: list[Span]) -> Iterator[str]:
    for number, part in enumerate(parts, 1):
        headings = [
            s.of(page.text)
            for s in spans.sentences(page.text, part)
            if spans.is_heading(page.text, s)
        ]
        yield f"Part {number}: {'; '.join(headings) or part.of(page.text)[:60]}"[:160]


def _links(page: Page, focus: str) -> list[Link]:
    wanted = set(words.terms(focus))
    scores = {
        link: len(wanted & set(words.terms(f"{link.text} {link.url}"))) for link in page.links
    }
    shared = len(wanted & set(words.terms(page.url)))  # every link of a site has the site's name
    best = sorted(
        (link for link in scores if scores[link] > shared), key=lambda link: -scores[link]
    )
    return best[:MOST_LINKS]
