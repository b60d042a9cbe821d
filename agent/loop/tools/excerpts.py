"""Showing a model a part of a stored page, marked as data."""

from twosource.agent.loop.tools.desk import Desk, Refusal
from twosource.agent.research.summarise import excerpt
from twosource.agent.runtime.roles import as_data
from twosource.agent.text import ranking, words
from twosource.integrations.pages import Link, Page

MOST_LINKS = 6
FRAME_CHARS = 700  # left for the page's address, title and links


def show(desk: Desk, page: Page, focus: str, part: int = 1) -> str:
    """The page's best passages for `focus`; for a later `part`, the next best."""
    desk.add(page)
    chars = max(desk.chars - FRAME_CHARS, desk.chars // 2)
    parts = ranking.in_parts(page.text, [focus or desk.question], chars)
    if not 1 <= part <= len(parts):
        raise Refusal(f"This page has parts 1 to {len(parts)}.")
    shown = parts[part - 1]
    desk.learn(*((page.url, passage) for passage in shown))
    links = _links(page, focus or desk.question)
    desk.offer(link.url for link in links)
    dated = (
        f"snapshot of {page.snapshot}" if page.snapshot else f"published {page.published or '?'}"
    )
    return as_source(
        f"{page.url} ({dated}; part {part} of {len(parts)})",
        f"# {page.title}",
        "\n[…]\n".join(excerpt(page, passage) for passage in shown),
        *(f"Link: {link.text} {link.url}" for link in links),
    )


def as_source(*lines: str) -> str:
    return "<data>\n" + as_data("\n".join(lines)) + "\n</data>"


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
