"""After the first round, the loop goes after gaps, second sources and hard-to-reach data."""

import re

from twosource.agent.evidence import agreement, checks
from twosource.agent.loop.loop import Loop
from twosource.agent.loop.tools import TOOLS
from twosource.agent.loop.tools.desk import Desk
from twosource.agent.research.investigate import Dossier
from twosource.agent.runtime.roles import messages, system_part
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.text import languages
from twosource.integrations.llm import Message
from twosource.skills import Library

PROMPT = "researcher"
MOST_FINDINGS, MOST_PAGES, MOST_QUERIES = 16, 12, 10  # listed in the prompt
NOT_FOUND = re.compile(r"^\W*Not found:(.+)", re.MULTILINE)
FIRST_ROUND_ONLY = "The answer comes from the first round of searches."


def pursue(
    run: Run, question: str, dossier: Dossier, queries: list[str], loop: Loop | None = None
) -> Desk:
    desk = Desk(run, question, dossier, queries)
    loop = loop or Loop(PROMPT, run.config.researcher, TOOLS, run.config.max_rounds)
    run.progress("digging")
    outcome = attempt(run, PROMPT, lambda: loop.work(desk, lambda: _opening(desk)))
    if isinstance(outcome, Failure):
        lacks_tools = outcome.cause == "rejected" and not desk.verdicts
        if lacks_tools:
            run.notice(f"{outcome.message} {FIRST_ROUND_ONLY}")
        else:
            run.notice(outcome.message, "partial")
    else:
        desk.not_found = [checks.tidy(gap) for gap in NOT_FOUND.findall(outcome)]
    return desk


def system_prompt(skills: Library) -> str:
    return system_part(PROMPT, skills=skills.index())


def _opening(desk: Desk) -> tuple[Message, Message]:
    run = desk.run
    first, later = desk.saved[: desk.saved_before], desk.saved[desk.saved_before :]
    return messages(
        PROMPT,
        skills=run.skills.index(),
        today=run.today,
        notes=run.notes,
        guidance=run.guidance,
        question=desk.question,
        language=languages.name(run.language),
        queries=list(dict.fromkeys(desk.queries))[-MOST_QUERIES:],
        pages=desk.pages[:MOST_PAGES],
        findings=[*later[::-1], *agreement.distinct(first)][:MOST_FINDINGS],
    )
