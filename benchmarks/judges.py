"""Independent judges of whether a claim's cited passages support it."""

from collections.abc import Callable

from benchmarks.corpus import Row
from twosource.integrations.llm import Message, Request
from twosource.integrations.llm.client import OpenAIModel

AROUND_CHARS = 200
QUESTION = (
    "Passages:\n{}\n\nClaim: {}\n\nDo the passages, taken alone, state everything in the claim? "
    "Answer yes or no."
)

Judge = Callable[[str, str], bool]  # passages and a claim


def passages(quotes: list[tuple[str, Row]]) -> str:
    """Each quote with its surroundings, from the data's copy of the document."""
    parts = []
    for quote, document in quotes:
        text = " ".join(document["text"].split())
        at = text.find(" ".join(quote.split()))
        around = text[max(at - AROUND_CHARS, 0) : at + len(quote) + AROUND_CHARS]
        parts.append(f"{document['title'] or ''} {around if at >= 0 else quote}".strip())
    return "\n".join(parts)


def chat_judge(model: str, url: str, key: str | None) -> Judge:
    client = OpenAIModel(key, url, "chat")

    def judge(evidence: str, claim: str) -> bool:
        question = Message(role="user", text=QUESTION.format(evidence, claim))
        reply = client.complete(
            Request(model=model, messages=(question,), max_output_tokens=16), 300
        )
        return reply.message.text.strip(" *\n").lower().startswith("yes")

    return judge


def entailment_judge(model: str) -> Judge:
    """A Hugging Face NLI model. It needs `pip install torch transformers`."""
    from transformers import pipeline

    classify = pipeline("text-classification", model=model)

    def judge(evidence: str, claim: str) -> bool:
        verdict = classify({"text": evidence, "text_pair": claim}, truncation="only_first")
        return str(verdict["label"]).lower() == "entailment"

    return judge
