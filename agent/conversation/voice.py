"""Hearing a voice note."""

from twosource.agent.config import OPENAI_URL, Config
from twosource.agent.errors import UsageError
from twosource.integrations.errors import ServiceError


def transcribe(config: Config, data: bytes, name: str) -> str:
    """The words of a recording whose `name` tells its format. Raises UsageError with the reason."""
    if config.mock or not config.has_model:
        raise UsageError("Voice notes need a model: type the question, or set OPENAI_API_KEY.")
    if not data:
        raise UsageError("The recording is empty: record it again, or type the question.")
    from twosource.integrations.llm import transcription
    from twosource.integrations.llm.transport import Transport

    key = config.openai_api_key.get_secret_value() if config.openai_api_key else None
    server = Transport(key, config.openai_base_url or OPENAI_URL)
    try:
        text = transcription.transcribe(
            server, config.voice_model, data, name, config.model_timeout
        )
    except ServiceError as error:
        raise UsageError(str(error)) from None
    if not text:
        raise UsageError("No words could be heard: record it again, or type the question.")
    return text
