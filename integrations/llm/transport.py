"""One HTTP exchange with a model server. Importing this module loads openai."""

import json
from collections.abc import Callable
from contextlib import closing
from typing import Any

import httpx2
import openai
from socksio import SOCKSError

from twosource.integrations import network
from twosource.integrations.attempts import CONNECT_SECONDS, Deadline, retry_after
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Request, failures

_MAX_ERROR_CHARS = 4000


class Transport:
    def __init__(self, api_key: str | None, base_url: str) -> None:
        self.base_url = base_url
        client = openai.DefaultHttpxClient(
            verify=network.ssl_context(), proxy=network.proxy_for(base_url), trust_env=False
        )
        # The SDK insists on a key, and a server that needs none ignores it.
        self._sdk = openai.OpenAI(
            api_key=api_key or "none", base_url=base_url, max_retries=0, http_client=client
        )

    def post(
        self, path: str, body: dict[str, Any], request: Request, deadline: Deadline
    ) -> dict[str, Any]:
        """The reply's JSON, unless it reports an error. Raises ServiceError."""
        return self._reply(lambda: self._exchange(path, body, deadline), request, deadline)

    def transcribe(self, model: str, name: str, audio: bytes, deadline: Deadline) -> dict[str, Any]:
        """As `post`, for the one request that is a form."""

        def exchange() -> bytes | None:
            create = self._sdk.audio.transcriptions.with_streaming_response.create
            with create(model=model, file=(name, audio), timeout=_timeout(deadline)) as response:
                return deadline.read(response.iter_bytes())

        return self._reply(
            exchange, Request(model=model, messages=(), max_output_tokens=0), deadline
        )

    def _reply(
        self, exchange: Callable[[], bytes | None], request: Request, deadline: Deadline
    ) -> dict[str, Any]:
        try:
            reply = _load(deadline.run(exchange))
        except openai.APIStatusError as error:
            said = str(error.body)[:_MAX_ERROR_CHARS].lower()
            wait = retry_after(error.response.headers)
            raise failures.failure(error.status_code, said, wait, request) from None
        except openai.APITimeoutError as error:
            if isinstance(error.__cause__, httpx2.ConnectTimeout) and deadline.left:
                raise self._unreachable(error, passing=False) from None
            raise failures.too_slow(deadline.seconds) from None
        except (TimeoutError, httpx2.TimeoutException):
            raise failures.too_slow(deadline.seconds) from None
        except (openai.APIConnectionError, httpx2.RequestError, SOCKSError) as error:
            raise self._unreachable(error, passing=not network.certificate_error(error)) from None
        if inner := _inner_error(reply):
            said = str(inner)[:_MAX_ERROR_CHARS].lower()
            raise failures.failure(_status(inner, said), said, None, request)
        return reply

    def _unreachable(self, error: Exception, *, passing: bool) -> ServiceError:
        fix = network.advice(error, self.base_url, "OPENAI_BASE_URL")
        return failures.unreachable(fix, passing=passing)

    def _exchange(self, path: str, body: dict[str, Any], deadline: Deadline) -> bytes | None:
        # Raw bytes, because the SDK's reply types are slow to load and validate nothing.
        response = self._sdk.post(
            path,
            cast_to=httpx2.Response,
            content=json.dumps(body, ensure_ascii=False).encode(errors="replace"),
            options={"timeout": _timeout(deadline)},
            stream=True,
            stream_cls=openai.Stream[object],
        )
        assert isinstance(response, httpx2.Response)
        with closing(response):
            return deadline.read(response.iter_bytes())


def _timeout(deadline: Deadline) -> openai.Timeout:
    return openai.Timeout(deadline.left, connect=min(CONNECT_SECONDS, deadline.left))


def _load(raw: bytes | None) -> dict[str, Any]:
    try:
        reply = json.loads((raw or b"").decode(errors="replace"))
        # Half of an escaped emoji is valid JSON, but could never be stored.
        reply = json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        raise failures.unusable() from None
    if not isinstance(reply, dict):
        raise failures.unusable()
    return reply


def _inner_error(reply: dict[str, Any]) -> object:
    """Routers report an upstream failure inside a 200."""
    match reply:
        case {"error": error} if error:
            return error
        case {"choices": [{"error": error}, *_]}:
            return error
    return None


def _status(error: object, said: str) -> int:
    match error:
        case {"code": int(code)} if 400 <= code < 600:
            return code
        case str():  # LM Studio's answer on a wrong path
            return 404
    return 429 if "rate_limit" in said else 400 if "invalid" in said else 502
