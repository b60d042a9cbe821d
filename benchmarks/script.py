"""A scripted model for the invented articles, whose replies are as long as a real one's."""

import re

from benchmarks.articles import FACT, TOPICS, steady
from benchmarks.corpus import Row
from tests.standins.model import Answer, Call

CLAIM = (
    "In {year}, the typical {measure} of a heat pump was {value} in {town}, "
    "in a survey of {homes} homes."
)
BRIEFS = 4
READ_IN_LOOP, SAVED_A_PAGE = 2, 2


def reply(call: Call, objecting: bool = False) -> Answer:
    """With `objecting`, the auditor and the critic always fault one claim."""
    if call.tools:
        return _use_tools(call)
    scripts = SCRIPTS | OBJECTIONS if objecting else SCRIPTS
    return Answer(scripts[call.shape](call.user))


def _plan(prompt: str) -> Row:
    question = _line("Question", prompt)
    queries = [_queries(topic)[0] for topic in _topics(question, 2)]
    scope = "fact" if question.startswith(("What was", "How much")) else "broad"
    return {"language": "en", "queries": queries, "scope": scope}


def _plan_team(prompt: str) -> Row:
    briefs = [
        {
            "name": f"Typical {topic}",
            "question": _task(topic),
            "queries": _queries(topic),
            "purpose": f"To give the report its evidence on {topic}",
            "leave_out": "Other measures, and commercial buildings",
        }
        for topic in _topics(_line("Question", prompt), BRIEFS)
    ]
    definitions = (
        "A heat pump means an air-source unit that heats one home. Use the most recent surveys "
        "from any region, with money in euros and other measures in metric units."
    )
    return {"language": "en", "definitions": definitions, "briefs": briefs}


def _split(prompt: str) -> Row:
    workers = re.findall(r"^- ([\w-]+): ", prompt.partition("<workers>")[2], re.MULTILINE)
    pairs = zip(workers, _topics(_line("Question", prompt), len(workers)), strict=True)
    tasks = [{"worker": w, "task": _task(t), "queries": _queries(t)} for w, t in pairs]
    return {"language": "en", "tasks": tasks}


def _read(prompt: str) -> Row:
    most = int(re.findall(r"\d+", _line("Findings", prompt))[0])
    question = _line("Question", prompt)
    facts = sorted(FACT.finditer(prompt), key=lambda fact: fact["measure"] not in question)
    return {
        "summary": "The page reports household surveys of heat pumps, with figures for each town.",
        "findings": [{"quote": f[0], "claim": CLAIM.format_map(f)} for f in facts[:most]],
    }


def _verify(prompt: str) -> Row:
    claim = _line("Claim", prompt)
    quoted = " ".join(re.findall(r"<quote>(.*?)</quote>", prompt, re.DOTALL))
    same = [f for f in FACT.finditer(quoted) if f["town"] in claim and f["measure"] in claim]
    if not same:
        return {"reason": "The quote is about another town or measure.", "verdict": "unsupported"}
    if any(f" {fact['value']}" in claim for fact in same):
        return {"reason": "The quote gives the same figure, town and year.", "verdict": "supported"}
    return {"reason": "The quote gives another figure for that survey.", "verdict": "contradicted"}


def _write(prompt: str) -> Row:
    claims = _findings(prompt)
    most = int(re.findall(r"List at most (\d+)", prompt)[0])
    answer = [_sentence(_reworded(claim), n) for n, claim in enumerate(claims[:2], 1)]
    more = list(range(3, len(claims) + 1))[:most]
    return {"answer": answer, "table": None, "more": more, "conflicts": [], "gaps": []}


def _write_section(prompt: str) -> Row:
    """Every finding is used, and every third is put in other words."""
    sentences = [
        _sentence(claim if n % 3 else _reworded(claim), n)
        for n, claim in enumerate(_findings(prompt), 1)
    ]
    topic = _topics(_line("Your section", prompt), 1)[0]
    return {"heading": f"Heat pump {topic}", "sentences": sentences}


def _list_claims(prompt: str) -> Row:
    claims = [
        {"claim": fact[0], "query": f"heat pump {fact['measure']} survey {fact['town']}"}
        for fact in FACT.finditer(prompt)
    ]
    return {"language": "en", "claims": claims}


def _use_tools(call: Call) -> Answer:
    """Search, read the first new hits, save from them, and stop."""
    if not call.tool_results:
        topic = _topics(_line("Question", call.user), 1)[0]
        query = f"heat pump {topic} independent field trial results"
        return Answer(tool_calls=[("web_search", {"query": query})])
    last, calls = call.tool_results[-1], []
    if FACT.search(last) and "; part 1 of" in last:
        calls = [note for page in call.tool_results[-READ_IN_LOOP:] for note in _notes(page)]
    elif len(call.tool_results) == 1:
        hits = re.findall(r"^http\S+", last, re.MULTILINE)
        new = [url for url in hits if f"{url} " not in call.user][:READ_IN_LOOP]
        calls = [("read_page", {"url": url, "focus": "typical heat pump survey"}) for url in new]
    return Answer("" if calls else "DONE\nNot found: figures for rented flats", tool_calls=calls)


def _notes(page: str) -> list[tuple[str, Row]]:
    return [
        ("save_note", {"claim": CLAIM.format_map(fact), "source_url": url, "quote": fact[0]})
        for url in re.findall(r"^http\S+", page, re.MULTILINE)[:1]
        for fact in list(FACT.finditer(page))[:SAVED_A_PAGE]
    ]


def _topics(question: str, count: int) -> list[str]:
    """Those that the question names, and then others."""
    named = [t for t, (measure, *_) in TOPICS.items() if t in question or measure in question]
    others = sorted(TOPICS.keys() - named, key=lambda topic: steady(question + topic))
    return [*named, *others][:count]


def _task(topic: str) -> str:
    return f"What do recent household surveys say about the {TOPICS[topic][0]} of a heat pump?"


def _queries(topic: str) -> list[str]:
    return [f"heat pump {topic} household survey", f"heat pump {TOPICS[topic][0]} official figures"]


def _findings(prompt: str) -> list[str]:
    return re.findall(r"^\d+\. (.*) \([^()]*\)$", prompt.partition("<findings>")[2], re.MULTILINE)


def _reworded(claim: str) -> str:
    return re.sub(r"^In (\d+), the (.*), in (a survey.*)\.", r"The \2 in \1, going by \3.", claim)


def _sentence(text: str, finding: int) -> Row:
    return {"text": text, "findings": [finding], "inferred": False}


def _line(label: str, prompt: str) -> str:
    return f"\n{prompt}".partition(f"\n{label}: ")[2].partition("\n")[0]


SCRIPTS = {
    "SearchPlan": _plan,
    "TeamPlan": _plan_team,
    "Split": _split,
    "PageNotes": _read,
    "Verdict": _verify,
    "Draft": _write,
    "SectionDraft": _write_section,
    "ClaimList": _list_claims,
    "FollowUp": lambda prompt: {"follows_up": False, "question": _line("New message", prompt)},
    "Audit": lambda prompt: {"rejected": [], "duplicates": []},
    "Critique": lambda prompt: {"failures": []},
}
PROBLEM = "One local survey is too little to call this figure typical."
OBJECTIONS = {
    "Audit": lambda prompt: {"rejected": [{"finding": 3, "reason": PROBLEM}], "duplicates": []},
    "Critique": lambda prompt: {
        "failures": [{"claim": 3, "check": "unsupported", "problem": PROBLEM}]
    },
}
