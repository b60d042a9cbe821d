"""What may be asked."""

import re

from twosource.agent.errors import UsageError
from twosource.agent.text import words
from twosource.integrations.decoding import decode
from twosource.integrations.errors import ServiceError

LONGEST_QUESTION = 10_000

_THANKS = (
    r"(?:many )?thanks?(?: you| a lot| again)?(?: (?:so|very) much)?|thx|ty|cheers|ok(?:ay)?|great"
    r"|cool|nice(?: one)?|perfect|awesome|got it|(?:that'?s|that is|very) (?:helpful|great|useful)"
    r"|that helps|good (?:job|bot)|well done|(?:vielen )?danke?(?: ?schön| dir)?|super"
    r"|merci(?: beaucoup)?|(?:muchas )?gracias|grazie(?: mille)?|obrigad[oa]|bedankt|dzięki"
    r"|dziękuję|спасибо|дякую|teşekkürler|谢谢|ありがとう(?:ございます)?|감사합니다"
)
_PLEASANTRY = re.compile(rf"(?:\W*+(?:{_THANKS})(?!\w))*[^\w?]*", re.IGNORECASE)
_GREETING = re.compile(r"\W*(?:hi|hello|hey|hallo|good morning)(?: there)?\W*", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"^(?:and|what about|how about|und)\b"
    r"|\b(?:it|its|they|their|them|he|his|she|her|(?:that|first|second|third|last|other) one)\b",
    re.IGNORECASE,
)
_REQUESTS = re.compile(
    r"\?|？|^(?:and|what|how|why|which|who|when|where|compare|find|show|list|explain|tell|give|check"
    r"|try|now|only|more|please|not|und|wie|warum|welche\w*|wer|wann|wo|(?:day|month) first"
    r"|decimal)\b|^#?\d",
    re.IGNORECASE,
)
SHORT_WORDS = 8


def validate_question(text: str) -> str:
    """The question, trimmed. Raises UsageError if it is empty or too long."""
    if len(text) > LONGEST_QUESTION:
        raise UsageError(
            f"The question is too long: shorten it to {LONGEST_QUESTION:,} characters or fewer."
        )
    question = words.storable(text).strip("\ufeff").strip()
    if not any(character.isalnum() for character in question):
        raise UsageError("The question is empty: ask one, such as “How tall is Denali?”")
    return question


def is_pleasantry(text: str) -> bool:
    """Thanks, an "ok" or a lone emoji: nothing to research."""
    if not 0 < len(text.strip()) < 80:
        return False
    return bool(_PLEASANTRY.fullmatch(re.sub(r":[+\w-]+:", " ", text).replace("’", "'")))


def is_greeting(text: str) -> bool:
    return len(text) < 40 and bool(_GREETING.fullmatch(text))


def leans_on_earlier(text: str) -> bool:
    """By its wording alone: short, and with an "it" or "the second one"."""
    return len(text.split()) <= SHORT_WORDS and bool(_POINTS_BACK.search(text))


def asks_for_something(text: str) -> bool:
    """A question or a request, as opposed to a remark to colleagues."""
    return bool(_REQUESTS.search(text.strip()))


def text_of(data: bytes) -> str:
    """Return piped bytes as text. Raises UsageError for anything else."""
    try:
        return decode(data).text
    except ServiceError:
        raise UsageError("The input is not text: pipe a question, or use --file.") from None
