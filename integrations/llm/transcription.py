"""Speech to text, at a model server that offers it."""

from pathlib import PurePath

from twosource.integrations.attempts import Deadline, retrying
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import client
from twosource.integrations.llm.transport import Transport

MOST_BYTES = 25_000_000
FORMATS = ("flac", "m4a", "mp3", "mp4", "ogg", "wav", "webm")
# Servers go by the extension, and know only one for each format. Telegram's notes may have none.
_ALIASES = {"": "ogg", "oga": "ogg", "opus": "ogg", "mpga": "mp3", "mpeg": "mp3"}


def transcribe(transport: Transport, model: str, audio: bytes, name: str, timeout: float) -> str:
    """Raises ServiceError."""
    if len(audio) > MOST_BYTES:
        raise ServiceError("too_large", "The recording is larger than 25 MB: send a shorter one.")
    file_name, deadline = f"recording.{_format(name)}", Deadline(timeout)
    try:
        reply = retrying(
            lambda: transport.transcribe(model, file_name, audio, deadline),
            deadline,
            attempts=client.ATTEMPTS,
            max_wait=client.MAX_WAIT_SECONDS,
        )
    except ServiceError as error:
        if error.cause in ("rejected", "unusable", "too_large"):  # their advice is for text models
            raise _unable(model) from None
        raise
    if not isinstance(text := reply.get("text"), str):
        raise _unable(model)
    return text.strip()


def _format(name: str) -> str:
    extension = PurePath(name).suffix.lower().removeprefix(".")
    if (extension := _ALIASES.get(extension, extension)) not in FORMATS:
        known = ", ".join(FORMATS)
        raise ServiceError("rejected", f"That kind of recording cannot be heard: send {known}.")
    return extension


def _unable(model: str) -> ServiceError:
    fix = "type the question, or check TWOSOURCE_VOICE_MODEL"
    return ServiceError("rejected", f"The model server cannot transcribe this with {model}: {fix}.")
