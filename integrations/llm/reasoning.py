"""What a model's name says of its thinking. The client learns the rest from its replies."""

import re
from typing import Literal

ALLOWANCE = 2000  # tokens of reasoning, which count against the output cap

_OPENAI = re.compile(r"gpt-[5-9](?!.*chat)|o[134](-|$)")
_CACHES_FOR_A_FEE = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_TAKES_EFFORT = re.compile(r"gpt-oss|gemini-(2\.5|[3-9])")
_THINKS_ANYWAY = re.compile(r"think|reason|qwq|magistral|deepseek-r1|qwen3(?!.*(instruct|coder))")
_IN_STRING = re.compile(r'":\s*"[^"\n]*\Z')
_THOUGHT = re.compile(r"<think>.*?(</think>|\Z)", re.DOTALL)


def is_openai_reasoner(model: str) -> bool:
    return bool(_OPENAI.match(_bare(model)))


def effort(model: str) -> Literal["none", "low"] | None:
    """The reasoning effort to ask for, or None for a model that is not known to take one."""
    if is_openai_reasoner(model):
        return "none" if "-luna" in model else "low"
    return "low" if _TAKES_EFFORT.match(_bare(model)) else None


def usual_room(model: str) -> int:
    """The tokens of thinking to allow before anything is learned."""
    return ALLOWANCE if effort(model) == "low" or _THINKS_ANYWAY.search(_bare(model)) else 0


def charges_for_caching(model: str) -> bool:
    return bool(_CACHES_FOR_A_FEE.match(_bare(model)))


def without_thoughts(text: str) -> str:
    text = text.strip()
    if text.startswith(("{", "```")):  # a tag in here is part of the answer, such as a quote
        return text
    start, end = text.find("<think>"), text.find("</think>")
    # Some chat templates open the block themselves. A tag in a JSON string closes nothing.
    if end >= 0 and not 0 <= start < end and not _IN_STRING.search(text[:end][-500:]):
        return text[end:].removeprefix("</think>").strip()
    return _THOUGHT.sub("", text, count=1).strip()


def _bare(model: str) -> str:
    """The name without a router's prefix, such as `openai/`."""
    return model.lower().rpartition("/")[2]
