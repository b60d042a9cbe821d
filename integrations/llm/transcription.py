"""Speech to text, at a model server that offers it."""

from pathlib import PurePath
from typing import Any

from twosource.integrations import billing
from twosource.integrations.attempts import Deadline, as_seconds, retrying
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Tokens, client, failures, prices
from twosource.integrations.llm.transport import Transport

MOST_BYTES = 25_000_000
_BYTES_A_SECOND = 4000  # of a voice note, for when the server does not say how long it was
FORMATS = ("flac", "m4a", "mp3", "mp4", "ogg", "wav", "webm")
# Servers go by the extension, and know only one for each format. Telegram's notes may have none.
_ALIASES = {"": "ogg", "oga": "ogg", "opus": "ogg", "mpga": "mp3", "mpeg": "mp3"}


def transcribe(transport: Transport, model: str, audio: bytes, name: str, timeout: float) -> str:
    """The words of a recording. Its cost is charged to `billing`. Raises ServiceError."""
    if len(audio) > MOST_BYTES:
        raise ServiceError("too_large", "The recording is larger than 25 MB: send a shorter one.")
    file_name, deadline = f"recording.{_format(name)}", Deadline(timeout)

    def ask() -> dict[str, Any]:
        try:
            return transport.transcribe(model, file_name, audio, deadline)
        except failures.Busy as busy:
            busy.passing, busy.wait = True, busy.wait or 1.0
            raise

    try:
        reply = retrying(
            ask,
            deadline,
            attempts=client.ATTEMPTS,
            max_wait=client.MAX_WAIT_SECONDS,
        )
    except ServiceError as error:
        if error.cause == "timeout":  # it may be billed all the same
            _charge(model, None, audio, transport.base_url)
        if error.cause in ("rejected", "unusable", "too_large"):  # their advice is for text models
            raise _unable(model) from None
        raise
    _charge(model, reply.get("usage"), audio, transport.base_url)
    if not isinstance(text := reply.get("text"), str):
        raise _unable(model)
    return text.strip()


def _charge(model: str, usage: object, audio: bytes, base_url: str) -> None:
    seconds, tokens = len(audio) / _BYTES_A_SECOND, Tokens()
    match usage:
        case {"seconds": stated}:
            seconds = as_seconds(stated) or seconds
        case {"input_tokens": int(heard), "output_tokens": int(written)} if (
            min(heard, written) >= 0
        ):
            tokens = Tokens(input=heard, output=written)
    billing.charge(prices.audio_cost(model, seconds, tokens, base_url) or 0.0)


def _format(name: str) -> str:
    extension = PurePath(name).suffix.lower().removeprefix(".")
    if (extension := _ALIASES.get(extension, extension)) not in FORMATS:
        known = ", ".join(FORMATS)
        raise ServiceError("rejected", f"That kind of recording cannot be heard: send {known}.")
    return extension


def _unable(model: str) -> ServiceError:
    fix = "type the question, or check TWOSOURCE_VOICE_MODEL"
    return ServiceError("rejected", f"The model server cannot transcribe this with {model}: {fix}.")
