"""Hearing a voice note."""

from typing import NamedTuple

from twosource.agent.config import OPENAI_URL, Config
from twosource.agent.errors import UsageError
from twosource.integrations import billing
from twosource.integrations.errors import ServiceError


class Transcript(NamedTuple):
    text: str
    cost_usd: float  # 0 where the model has no known price, as on a local server


class Unheard(UsageError):
    """A recording gave no words. The message says why, and `cost_usd` what trying cost."""

    def __init__(self, message: str, cost_usd: float = 0.0) -> None:
        super().__init__(message)
        self.cost_usd = cost_usd


def hear(config: Config, data: bytes, name: str) -> Transcript:
    """The words of a recording whose `name` tells its format, and their cost. Raises Unheard."""
    if config.mock or not config.has_model:
        raise Unheard("Voice notes need a model: type the question, or set OPENAI_API_KEY.")
    if not data:
        raise Unheard("The recording is empty: record it again, or type the question.")
    from twosource.integrations.llm import transcription
    from twosource.integrations.llm.transport import Transport

    key = config.openai_api_key.get_secret_value() if config.openai_api_key else None
    with billing.collected() as charges:
        try:
            server = Transport(key, config.openai_base_url or OPENAI_URL)
            text = transcription.transcribe(
                server, config.voice_model, data, name, config.model_timeout
            )
        except ServiceError as error:
            raise Unheard(str(error), sum(charges)) from None
    if not text:
        fix = "record it again, or type the question"
        raise Unheard(f"No words could be heard: {fix}.", sum(charges))
    return Transcript(text, sum(charges))
