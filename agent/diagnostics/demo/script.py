"""A model made of rules: it reads the real prompts and answers by word overlap."""

import json
import re
from collections.abc import Callable

from twosource.agent.text import figures, languages, spans, words
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Message, Reply, Request, Tokens, prices

TOPIC = "Larkmouth Bridge"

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


def _plan(prompt: str, topic: str) -> Json:
    question = _line("Question", prompt)
    keywords = words.keywords(question)
    queries = [f"{keywords} explained", f"{keywords} official"]
    return {"language": languages.guess(question), "queries": queries, "scope": "fact"}


def _read(prompt: str, topic: str) -> Json:
    text = _inside("page", prompt).strip().partition("\n")[2]
    sentences = [s.of(text) for s in spans.sentences(text) if not spans.is_heading(text, s)]
    best = [sentences[i] for i in _by_overlap(sentences, prompt, topic)[:2]]
    return {"summary": "", "findings": [{"quote": each, "claim": each} for each in best]}


def _verify(prompt: str, topic: str) -> Json:
    claim = _line("Claim", prompt)
    quoted = " ".join(re.findall(r"<quote>(.*?)</quote>", prompt, re.DOTALL))
    overlap = words.share(set(words.terms(claim)), set(words.terms(quoted)))
    verdict = "supported" if overlap > 0.7 else "unsupported"
    if figures.compare(claim, quoted) == "different":
        verdict = (
            "contradicted" if words.vocabulary(claim) <= words.vocabulary(quoted) else "unsupported"
        )
    return {"reason": "word overlap", "verdict": verdict}


def _write(prompt: str, topic: str) -> Json:
    claims = _claims(prompt)
    order = _by_overlap(claims, prompt, topic)
    answer = [{"text": claims[i], "findings": [i + 1], "inferred": False} for i in order[:1]]
    return {
        "answer": answer,
        "table": None,
        "more": [i + 1 for i in order[1:]],
        "conflicts": [],
        "gaps": [],
    }


def _split(prompt: str, topic: str) -> Json:
    text = _inside("text", prompt)
    claims = [span.of(text) for span in spans.sentences(text)]
    listed = [{"claim": claim, "query": words.keywords(claim)} for claim in claims]
    return {"language": languages.guess(text), "claims": listed}


def _plan_team(prompt: str, topic: str) -> Json:
    question = _line("Question", prompt)
    briefs: list[Json] = [
        {
            "name": part,
            "question": f"{question} ({part})",
            "queries": [],
            "purpose": "",
            "leave_out": "",
        }
        for part in ("facts", "costs", "limits")
    ]
    return {"language": languages.guess(question), "definitions": "", "briefs": briefs}


def _write_section(prompt: str, topic: str) -> Json:
    sentences = [
        {"text": c, "findings": [n], "inferred": False} for n, c in enumerate(_claims(prompt), 1)
    ]
    return {"heading": "", "sentences": sentences}


def _claims(prompt: str) -> list[str]:
    return re.findall(r"^\d+\. (.*) \([^()]*\)$", _inside("findings", prompt), re.MULTILINE)


def _by_overlap(texts: list[str], prompt: str, topic: str) -> list[int]:
    """The positions of the texts that share words with the question or topic, best first."""
    wanted = set(words.terms(f"{_line('Question', prompt)} {topic}"))
    shared = [len(wanted & set(words.terms(text))) for text in texts]
    return sorted((i for i, count in enumerate(shared) if count), key=lambda i: -shared[i])


def _line(label: str, prompt: str) -> str:
    return f"\n{prompt}".partition(f"\n{label}: ")[2].partition("\n")[0]


def _inside(tag: str, prompt: str) -> str:
    return prompt.partition(f"<{tag}")[2].partition(">\n")[2].rpartition(f"</{tag}>")[0]


SCRIPTS: dict[str, Callable[[str, str], Json]] = {
    "SearchPlan": _plan,
    "PageNotes": _read,
    "Verdict": _verify,
    "Draft": _write,
    "TeamPlan": _plan_team,
    "Split": lambda prompt, topic: {
        "language": languages.guess(_line("Question", prompt)),
        "tasks": [],
    },
    "Audit": lambda prompt, topic: {"rejected": [], "duplicates": []},
    "SectionDraft": _write_section,
    "Critique": lambda prompt, topic: {"failures": []},
    "ClaimList": _split,
    "FollowUp": lambda prompt, topic: {"follows_up": False, "question": ""},
}
