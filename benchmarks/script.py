"""A scripted model for the invented articles, whose replies are as long as a capable model's."""

import json
import random
import re
from collections import defaultdict
from itertools import chain, zip_longest

from benchmarks.articles import FACT, TOPICS, steady
from benchmarks.corpus import Row
from standins.model import Answer, Call
from twosource.agent.diagnostics.demo.script import quotes_in

CLAIM = "Typical heat pump {measure} in {town}, {year}"
SENTENCE = (
    "In {year}, the typical {measure} of a heat pump was found to be {value} in {town}, "
    "in a survey of {homes} homes there."
)
BRIEF = (
    "Give the typical {measure} that each survey found, with its year and the number of homes, "
    "and begin with the largest surveys. Then compare the other towns in a short table of figure "
    "and year. Keep to {topic}, and leave the other measures to their own sections."
)
GAP = "Figures for rented flats"
BRIEFS = 4
WIDER = ("field study", "by town")
# How many findings a capable model gave for real pages, by the most that it was allowed.
FINDINGS = {
    2: (0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 2),
    6: (0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5, 6),
    14: (2, 4, 5, 6, 8, 9, 10, 13, 13),
}
READ_IN_LOOP, SAVED_A_ROUND = 4, 8
IN_ANSWER, IN_OPENING, IN_SECTION, IN_TABLE = 6, 4, 7, 3  # facts; a section has about 170 words

Survey = re.Match[str]  # of FACT
Surveys = dict[int, Survey]  # by the number that a prompt gives its quote


def reply(call: Call, objecting: bool = False) -> Answer:
    """With `objecting`, the auditor and the critic always fault one claim."""
    if call.tools:
        return _use_tools(call)
    scripts = SCRIPTS | OBJECTIONS if objecting else SCRIPTS
    return Answer(json.dumps(scripts[str(call.shape)](call.prompt), separators=(",", ":")))


def _plan(prompt: str) -> Row:
    question = _line("Question", prompt)
    if _is_fact(question):
        return {"language": "en", "scope": "fact", "queries": _queries(_topics(question, 1)[0])}
    queries = [_queries(topic)[0] for topic in _topics(question, BRIEFS)]
    return {"language": "en", "scope": "broad", "queries": queries}


def _route(prompt: str) -> Row:
    """Take every message for a new question."""
    question = _line("Message", prompt)
    return {
        "action": "research",
        "text": question,
        "numbers": [],
        "follows_up": False,
        "uses_material": False,
        **_plan(f"Question: {question}"),
    }


def _plan_team(prompt: str) -> Row:
    briefs = [
        {
            "name": f"Typical {topic}",
            "question": _task(topic),
            # Twice a capable model's two, so that a deep run can find as many pages as the peer's.
            "queries": [*_queries(topic), *(f"heat pump {topic} {more}" for more in WIDER)],
            "purpose": f"To give the report its evidence on {topic}",
            "leave_out": "Other measures, and commercial buildings",
        }
        for topic in _topics(_line("Question", prompt), BRIEFS)
    ]
    definitions = (
        "A heat pump means an air-source unit that heats one home. Use the most recent surveys "
        "from any region, with money in euros and other measures in metric units. A typical figure "
        "is the median that a survey reports for its own homes, and not a maker's rating; note the "
        "year and the number of homes for each, and keep new and converted houses apart."
    )
    return {"language": "en", "definitions": definitions, "briefs": briefs}


def _split(prompt: str) -> Row:
    workers = re.findall(r"^- ([\w-]+): ", prompt.partition("<workers>")[2], re.MULTILINE)
    pairs = zip(workers, _topics(_line("Question", prompt), len(workers)), strict=True)
    tasks = [{"worker": w, "task": _task(t), "queries": _queries(t)} for w, t in pairs]
    return {"language": "en", "tasks": tasks}


def _read(prompt: str) -> Row:
    most = int(re.findall(r"Findings: at most (\d+)", prompt)[0])
    question = _line("Question", prompt)
    wanted = _named(_line("Look only for", prompt) or question)
    found = [survey for survey in FACT.finditer(prompt) if _topic(survey) in wanted]
    found.sort(key=lambda survey: not _answers(survey, question))
    usual = FINDINGS.get(most, range(most + 1))
    count = random.Random(prompt.partition("<page ")[2][:120]).choice(usual)
    count = max(count, any(_answers(survey, question) for survey in found))
    return {
        "findings": [
            _note(survey) | {"speaker": "", "direct": _answers(survey, question)}
            for survey in found[:count]
        ]
    }


def _assess(prompt: str) -> Row:
    """Group the findings by town and measure. A topic with no finding is missing."""
    question, surveys = _line("Question", prompt), _surveys(prompt, "findings")
    groups: defaultdict[tuple[str, str], dict[str, list[int]]] = defaultdict(dict)
    for number, survey in surveys.items():
        groups[survey["town"], survey["measure"]].setdefault(survey["value"], []).append(number)
    facts, alone = [], []
    for (town, measure), values in groups.items():
        first, *others = chain(*values.values())
        if not (asked := _answers(surveys[first], question)) and not others:
            alone.append(first)
            continue
        facts.append(
            {
                "subject": f"Heat pumps in {town}",
                "attribute": f"typical {measure}",
                "asked": asked,
                "values": [{"value": value, "findings": found} for value, found in values.items()],
                "standing": "disputed" if len(values) > 1 else "agreed",
            }
        )
    found = set(map(_topic, surveys.values()))
    missing = [
        {"what": f"The typical {TOPICS[topic][0]}", "query": _queries(topic)[1]}
        for topic in _named(question)
        if topic not in found
    ]
    unused = {"first_hand": [], "sellers": [], "repeats": []}
    return {"facts": facts, "alone": alone, **unused, "missing": missing}


def _write(prompt: str) -> Row:
    most = 2 if _is_fact(_line("Question", prompt)) else IN_ANSWER
    chosen = _leading(_surveys(prompt, "facts"), most)
    return {"answered": "yes", "blocks": _paragraphs(chosen), "gaps": _gaps(prompt)}


def _outline(prompt: str) -> Row:
    surveys = _surveys(prompt, "facts")
    opening = _leading(surveys, IN_OPENING)
    told = {survey["town"] for survey in opening.values()}
    sections = [
        {
            "heading": f"Heat pump {topic}",
            "brief": BRIEF.format(measure=TOPICS[topic][0], topic=topic),
            "facts": [number for number, survey in found.items() if survey["town"] not in told],
        }
        for topic, found in _by_topic(surveys).items()
    ]
    return {
        "opening": _sentences(opening),
        "sections": sections,
        "answered": "yes",
        "gaps": _gaps(prompt),
    }


def _write_section(prompt: str) -> Row:
    """Write paragraphs on the section's first facts, and a table of its next."""
    heading, surveys = _line("Your section", prompt), _surveys(prompt, "facts")
    own = re.findall(r"\d+", _line(f"- {heading}", prompt).rpartition("(quotes")[2])
    ours = {number: surveys[number] for number in map(int, own) if number in surveys}
    beside = _surveys(prompt, "facts", beside=True)
    ours |= {n: s for n, s in beside.items() if n not in surveys and _topic(s) in heading}
    chosen = list(_leading(ours, IN_SECTION + IN_TABLE).items())
    rows = [
        {
            "name": s["town"],
            "cells": [{"text": s[part], "cites": [n]} for part in ("value", "year")],
        }
        for n, s in chosen[IN_SECTION:]
    ]
    table = [{"kind": "table", "columns": ["Typical figure", "Year"], "rows": rows}] if rows else []
    return {"blocks": [*_paragraphs(dict(chosen[:IN_SECTION])), *table]}


def _verify(prompt: str) -> Row:
    """A quote bears a statement out if it is about the same town and has its value or year."""
    quoted = {n: FACT.search(q) for n, q in re.findall(r"(?m)^  q(\d+) .*«(.*)»", prompt)}
    statements = prompt.partition("<statements>")[2].partition("</statements>")[0]
    verdicts = []
    for number, text, below in re.findall(r"(?m)^(\d+)\. (.*)((?:\n  .*)*)", statements):
        own = re.findall(r"(?m)^  q(\d+)", below)
        bearing = [
            int(n)
            for n in own
            if (survey := quoted[n])
            and survey["town"] in text
            and (survey["value"] in text or text.endswith(survey["year"]))
        ]
        verdict = "supported" if bearing else "unsupported" if own else "neutral"
        reason = "The quote is about another town or figure." if verdict == "unsupported" else ""
        verdicts.append({"n": int(number), "verdict": verdict, "quotes": bearing, "reason": reason})
    return {"statements": verdicts, "contradicting": []}


def _repair(prompt: str) -> Row:
    """Attribute each failed line."""
    failed = re.findall(r"(?m)^(\d+)\. (?:\(.*?\) )?(.*)\n +FAILED, citing ([^:]*):", prompt)
    return {
        "lines": [
            {
                "n": int(number),
                "text": text.replace(", in a survey of", ", going by one local survey of"),
                "cites": [int(cited) for cited in re.findall(r"\d+", cites)],
            }
            for number, text, cites in failed
        ]
    }


def _use_tools(call: Call) -> Answer:
    """Search unless there are hits, read the first of them, and save from those pages."""
    topic = _topics(_line("Question", call.user), 1)[0]
    if pages := [result for result in call.tool_results if "; part 1 of" in result]:
        if call.tool_results[-1] not in pages:
            return Answer("Nothing more can be saved.")
        turns = zip_longest(*(_saved(page, topic) for page in pages))
        notes = list(filter(None, chain(*turns)))[:SAVED_A_ROUND]
        return Answer(tool_calls=[*notes, ("report_gap", {"what": GAP})])
    known, _, listed = call.user.partition("Hits not yet read")
    hits = re.findall(r"(?m)^(?:- )?(http\S+)", "\n".join([listed, *call.tool_results]))
    if new := [url for url in hits if f"{url} " not in known]:
        most = min([READ_IN_LOOP, *map(int, re.findall(r"take up to (\d+)", listed))])
        how = {"focus": f"survey typical {TOPICS[topic][0]}", "part": 1, "view": "best"}
        return Answer(tool_calls=[("read_page", {"url": url} | how) for url in new[:most]])
    if call.tool_results:
        return Answer(tool_calls=[("report_gap", {"what": GAP})])
    query = f"heat pump {topic} independent field trial results"
    return Answer(tool_calls=[("web_search", {"query": query})])


def _saved(page: str, topic: str) -> list[tuple[str, Row]]:
    url = re.findall(r"(?m)^http\S+", page)[0]
    found = [survey for survey in FACT.finditer(page) if _topic(survey) == topic]
    return [("save_note", {"source_url": url} | _note(each)) for each in found]


def _note(survey: Survey) -> Row:
    return {"quote": survey[0], "claim": CLAIM.format_map(survey), "value": survey["value"]}


def _surveys(prompt: str, tag: str, beside: bool = False) -> Surveys:
    """With `beside`, also the indented quotes, which only stand next to a finding."""
    quotes = quotes_in(prompt if beside else re.sub(r"(?m)^ +\d+\. .*\n", "", prompt), tag)
    return {n: found for n, quote in quotes.items() if (found := FACT.search(quote))}


def _by_topic(surveys: Surveys) -> dict[str, Surveys]:
    found: defaultdict[str, Surveys] = defaultdict(dict)
    for number, survey in surveys.items():
        found[_topic(survey)][number] = survey
    return found


def _leading(surveys: Surveys, most: int) -> Surveys:
    """Return the first surveys, one a town, taking the topics in turn."""
    turns = zip_longest(*(found.items() for found in _by_topic(surveys).values()))
    towns: dict[str, tuple[int, Survey]] = {}
    for number, survey in filter(None, chain(*turns)):
        towns.setdefault(survey["town"], (number, survey))
    return dict(list(towns.values())[:most])


def _sentences(surveys: Surveys) -> list[Row]:
    return [{"text": SENTENCE.format_map(each), "cites": [n]} for n, each in surveys.items()]


def _paragraphs(surveys: Surveys) -> list[Row]:
    said = _sentences(surveys)
    return [{"kind": "paragraph", "sentences": said[i : i + 4]} for i in range(0, len(said), 4)]


def _gaps(prompt: str) -> list[str]:
    return [f"{GAP} were not found."] if GAP in prompt else []


def _is_fact(question: str) -> bool:
    return question.startswith(("What was", "How much"))


def _answers(survey: Survey, question: str) -> bool:
    return survey["town"] in question and survey["measure"] in question


def _topic(survey: Survey) -> str:
    return _named(survey["measure"])[0]


def _named(text: str) -> list[str]:
    return [t for t, (measure, *_) in TOPICS.items() if t in text or measure in text]


def _topics(question: str, count: int) -> list[str]:
    """Return the topics that the question names, and then others."""
    named = _named(question)
    others = sorted(TOPICS.keys() - named, key=lambda topic: steady(question + topic))
    return [*named, *others][:count]


def _task(topic: str) -> str:
    return f"What do recent household surveys say about the {TOPICS[topic][0]} of a heat pump?"


def _queries(topic: str) -> list[str]:
    return [f"heat pump {topic} household survey", f"heat pump {TOPICS[topic][0]} official figures"]


def _line(label: str, prompt: str) -> str:
    return f"\n{prompt}".partition(f"\n{label}: ")[2].partition("\n")[0]


SCRIPTS = {
    "Routing": _route,
    "SearchPlan": _plan,
    "TeamPlan": _plan_team,
    "Split": _split,
    "PageNotes": _read,
    "Sorting": _assess,
    "Draft": _write,
    "Outline": _outline,
    "GapNotes": lambda prompt: {"gaps": []},
    "SectionDraft": _write_section,
    "Verdicts": _verify,
    "Repairs": _repair,
    "FollowUp": lambda prompt: {"follows_up": False, "question": _line("New message", prompt)},
    "Audit": lambda prompt: {"rejected": []},
    "Critique": lambda prompt: {"failures": []},
}
PROBLEM = "One local survey is too little to call this figure typical."
OBJECTIONS = {
    "Audit": lambda prompt: {"rejected": [{"finding": 3, "reason": PROBLEM}]},
    "Critique": lambda prompt: {
        "failures": [{"claim": 3, "check": "unsupported", "problem": PROBLEM}]
    },
}
