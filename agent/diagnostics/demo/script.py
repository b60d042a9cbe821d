"""A model made of rules: it reads the real prompts and answers by word overlap."""

import json
import re
from collections.abc import Callable

from twosource.agent.text import figures, languages, spans, words
from twosource.agent.text.figures.comparison import relation
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Message, Reply, Request, Tokens, prices

TOPIC = "Larkmouth Bridge"
SAME_POINT, SUPPORTS = 0.75, 0.7  # shares of words

Json = dict[str, object]


class ScriptedModel:
    def complete(self, request: Request, timeout: float) -> Reply:
        shape = request.output.name if request.output else ""
        if request.tools:
            return Reply(message=Message(role="assistant", text="DONE"), tokens=Tokens())
        if shape not in SCRIPTS:
            raise ServiceError("unusable", "The demo's model has no script for this step.")
        text = json.dumps(SCRIPTS[shape](request.messages[1].text, TOPIC))
        tokens = Tokens(input=prices.prompt_tokens(request), output=prices.estimate_tokens(text))
        return Reply(message=Message(role="assistant", text=text), tokens=tokens)


def quotes_in(prompt: str, tag: str) -> dict[int, str]:
    """Return the numbered quotes between a prompt's tags."""
    found = re.findall(
        r"^ *(\d+)\. .*?: “(.*)”(?: Read as: .*)?$", _inside(tag, prompt), re.MULTILINE
    )
    return {int(number): quote for number, quote in found}


def _plan(prompt: str, topic: str) -> Json:
    question = _line("Question", prompt)
    keywords = words.keywords(question)
    queries = [f"{keywords} explained", f"{topic or keywords} official"]
    return {"language": languages.guess(question), "scope": "fact", "queries": queries}


def _read(prompt: str, topic: str) -> Json:
    text = _inside("page", prompt).strip().partition("\n")[2]
    sentences = [s.of(text) for s in spans.sentences(text) if not spans.is_heading(text, s)]
    question = _line("Question", prompt)
    findings = [
        {"quote": each, "claim": each, "value": _value(each), "direct": _answers(each, question)}
        for each in _by_overlap(sentences, f"{question} {topic}")[:2]
    ]
    return {"findings": findings}


def _assess(prompt: str, topic: str) -> Json:
    quotes, question = quotes_in(prompt, "findings"), _line("Question", prompt)
    groups: list[list[int]] = []
    for text in _by_overlap(list(dict.fromkeys(quotes.values())), f"{question} {topic}"):
        group = next((g for g in groups if _is_one_fact(text, quotes[g[0]])), None)
        if group is None:
            groups.append(group := [])
        group += [number for number, quote in quotes.items() if quote == text]
    facts = []
    for group in groups:
        values: dict[str, list[int]] = {}
        for number in group:
            values.setdefault(_value(quotes[number]), []).append(number)
        facts.append(
            {
                "subject": topic or words.keywords(question),
                "attribute": "",
                "asked": _answers(quotes[group[0]], question),
                "values": [{"value": value, "findings": found} for value, found in values.items()],
                "standing": "disputed" if len(values) > 1 else "agreed",
            }
        )
    return {"facts": facts}


def _sentences(prompt: str) -> list[Json]:
    """Return the first quote of each fact, or of none, word for word."""
    first: list[tuple[int, str]] = []
    for group in re.split(r"^# ", _inside("facts", prompt), flags=re.MULTILINE):
        found = list(quotes_in(f"<facts>\n{group}</facts>", "facts").items())
        first += found[:1] if "\n= " in group else found
    return [{"text": text, "cites": [number]} for number, text in first]


def _write(prompt: str, topic: str) -> Json:
    return {
        "answered": "yes",
        "blocks": [{"kind": "paragraph", "sentences": _sentences(prompt)[:4]}],
    }


def _outline(prompt: str, topic: str) -> Json:
    sections = [{"heading": "Details", "brief": "The other facts.", "facts": []}]
    return {"opening": _sentences(prompt)[:1], "sections": sections, "answered": "yes"}


def _verify(prompt: str, topic: str) -> Json:
    quoted = dict(re.findall(r"^  q(\d+) .*«(.*)»", prompt, re.MULTILINE))
    verdicts = []
    for number, text, below in re.findall(
        r"^(\d+)\. (.*)((?:\n  .*)*)", _inside("statements", prompt), re.M
    ):
        own = re.findall(r"^  q(\d+)", below, re.MULTILINE)
        said = words.vocabulary(re.sub(r"^\(.*?\) ", "", text))
        is_borne = words.share(said, words.vocabulary(" ".join(quoted[n] for n in own))) > SUPPORTS
        verdict = "neutral" if not own else "supported" if is_borne else "unsupported"
        bearing = [int(n) for n in own if _is_one_fact(text, quoted[n])]
        verdicts.append({"n": int(number), "verdict": verdict, "quotes": bearing})
    return {"statements": verdicts}


def _split(prompt: str, topic: str) -> Json:
    document = _inside("document", prompt)
    text = document or _inside("text", prompt)
    listed = [
        {"claim": s.of(text), "query": words.keywords(s.of(text))} for s in spans.sentences(text)
    ]
    source = "document" if document else "message"
    return {"language": languages.guess(text), "source": source, "claims": listed}


def _judge(prompt: str, topic: str) -> Json:
    verdicts, edits = [], []
    for number, claim, below in re.findall(
        r"^Claim (\d+): (.*)((?:\n  .*)*)", prompt, re.MULTILINE
    ):
        quotes = quotes_in(f"<q>\n{below}</q>", "q")
        about = {n: quote for n, quote in quotes.items() if _is_one_fact(claim, quote)}
        against = [
            n for n, quote in about.items() if relation(claim, quote) in ("different", "close")
        ]
        supporting = [n for n in about if n not in against]
        verdict = "correct" if supporting else "wrong" if against else "unverifiable"
        correction = quotes[against[0]] if verdict == "wrong" else ""
        sides = {"supporting": supporting, "against": against, "correction": correction}
        verdicts.append({"claim": int(number), "verdict": verdict, **sides})
        edits += [{"old": claim, "new": correction, "cites": against}] if correction else []
    return {"verdicts": verdicts, "edits": edits}


def _plan_team(prompt: str, topic: str) -> Json:
    question = _line("Question", prompt)
    parts = ("facts", "costs", "limits")
    briefs = [{"name": part, "question": f"{question} ({part})", "queries": []} for part in parts]
    return {"language": languages.guess(question), "definitions": "", "briefs": briefs}


def _value(sentence: str) -> str:
    return next((figure.text for figure in figures.find(sentence)), "")


def _answers(sentence: str, question: str) -> bool:
    return words.vocabulary(question) <= words.vocabulary(sentence)


def _is_one_fact(a: str, b: str) -> bool:
    ours, theirs = sorted((words.vocabulary(a), words.vocabulary(b)), key=len)
    compared = relation(_value(a), _value(b))
    is_like = words.share(ours, theirs) >= (SAME_POINT / 2 if compared == "same" else SAME_POINT)
    return is_like and (compared != "unrelated" or not (_value(a) or _value(b)))


def _by_overlap(texts: list[str], question: str) -> list[str]:
    """Return the texts that share words with the question, best first."""
    wanted = set(words.terms(question))
    shared = {text: len(wanted & set(words.terms(text))) for text in texts}
    return sorted(filter(shared.get, shared), key=lambda text: -shared[text])


def _line(label: str, prompt: str) -> str:
    return f"\n{prompt}".partition(f"\n{label}: ")[2].partition("\n")[0]


def _inside(tag: str, prompt: str) -> str:
    return prompt.partition(f"<{tag}")[2].partition(">\n")[2].rpartition(f"</{tag}>")[0]


SCRIPTS: dict[str, Callable[[str, str], Json]] = {
    "SearchPlan": _plan,
    "PageNotes": _read,
    "Sorting": _assess,
    "Draft": _write,
    "Verdicts": _verify,
    "Repairs": lambda prompt, topic: {"lines": []},
    "ClaimList": _split,
    "Rulings": _judge,
    "TeamPlan": _plan_team,
    "Split": lambda prompt, topic: {
        "language": languages.guess(_line("Question", prompt)),
        "tasks": [],
    },
    "Audit": lambda prompt, topic: {"rejected": []},
    "Outline": _outline,
    "GapNotes": lambda prompt, topic: {"gaps": []},
    "SectionDraft": lambda prompt, topic: {
        "blocks": [{"kind": "paragraph", "sentences": _sentences(prompt)[1:]}]
    },
    "Critique": lambda prompt, topic: {"failures": []},
    "FollowUp": lambda prompt, topic: {"follows_up": False, "question": ""},
}
