"""Replies for a World's model. Findings are named by words of their quotes, and not by number."""

import re


def cites(call, *words):
    """The numbers that a prompt gives to the quotes with any of these words."""
    listed = re.findall(r"^ *(\d+)\. .*?: “(.*)”", call.prompt, re.MULTILINE)
    return [int(number) for number, text in listed if any(each in text for each in words)]


def sentence(call, said):
    """`said` is a text that cites nothing, or a text and words of the quotes that it cites."""
    text, *words = [said] if isinstance(said, str) else said
    return {"text": text, "cites": cites(call, *words)}


def block(call, *sentences, kind="paragraph"):
    return {"kind": kind, "sentences": [sentence(call, each) for each in sentences]}


def writes(*sentences, kind="paragraph", answered="yes", gaps=()):
    return lambda call: {
        "answered": answered,
        "blocks": [block(call, *sentences, kind=kind)],
        "gaps": list(gaps),
    }


def reads(quote, claim=None, **more):
    return {"findings": [{"quote": quote, "claim": claim or quote, **more}]}


def sorts(*values, subject="Tarn viaduct", attribute="length", standing="agreed", **more):
    """An assessor with one fact, the one asked. Each value is its text and words of its quotes."""

    def assess(call):
        groups = [{"value": text, "findings": cites(call, *words)} for text, *words in values]
        fact = {"subject": subject, "attribute": attribute, "standing": standing, "asked": True}
        return {"facts": [fact | {"values": groups}], **more}

    return assess


def statements(call):
    """Each statement before the verifier: its number, its text and its quotes' numbers."""
    listed = call.user.partition("<statements>")[2].partition("</statements>")[0]
    return [
        (int(number), text, [int(n) for n in re.findall(r"^  q(\d+)", below, re.MULTILINE)])
        for number, text, below in re.findall(r"^(\d+)\. (.*)((?:\n  .*)*)", listed, re.MULTILINE)
    ]


def verifies(**verdicts):
    """A verifier that accepts all, except that a statement with a verdict's words gets that."""

    def verify(call):
        found = []
        for number, text, quotes in statements(call):
            named = (verdict for verdict, words in verdicts.items() if words in text)
            verdict = next(named, "supported" if quotes else "neutral")
            found.append({"n": number, "verdict": verdict, "quotes": quotes, "reason": "no"})
        return {"statements": found}

    return verify


agrees = verifies()
