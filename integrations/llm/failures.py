"""A model server's errors, each retold as one sentence with its fix."""

import re

from twosource.integrations.attempts import RetryableError, as_seconds
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Request
from twosource.integrations.llm.reasoning import is_openai_reasoner

_CREDIT = re.compile(r"insufficient_quota|credit.balance|spend_limit_exceeded")
_BAD_KEY = re.compile(r"invalid_api_key|api key not valid|(valid|incorrect) api key")
_OVERFLOW = re.compile(r"context.(length|size|window)|prompt is too long|input token count")
_WINDOW = re.compile(r"(?:context length is|n_ctx\W+|tokens >|tokens allowed \() ?(\d{4,8})\b")
_NO_MODEL = re.compile(
    r"model_not_found|model.{0,80}(not found|not exist)|(valid|unknown) model|deploymentnotfound"
    r"|access (to )?model"
)
_NO_TOOLS = re.compile(r"not support tool|support tool use|tool.choice|--jinja")
_IMAGE = re.compile(r"image|\bvision|multi-?modal")
_FAULTY = re.compile(r"tool_use_failed|json_validate_failed")  # Groq's, for one bad generation
_WAIT = re.compile(r"(?:retrydelay\W+|(?:retry|try again) (?:in|after) )([\d.]+) ?s")
_MODELS = "TWOSOURCE_MODEL and TWOSOURCE_FAST_MODEL"


class RejectedParameter(ServiceError):
    """A refusal, perhaps of an optional parameter. Never show `said`, the server's text."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__("rejected", message)
        self.said = said


class Overflow(ServiceError):
    """The prompt is too long. `window` is the model's context, if the server named it."""

    def __init__(self, message: str, window: int | None) -> None:
        super().__init__("too_large", message)
        self.window = window


class Busy(RetryableError):
    """A rate limit, or an overloaded server: all calls should slow down."""


class UnknownModel(ServiceError):
    """The server lacks the model, or does not let this key use it."""


class NeedsResponses(ServiceError):
    """The model calls tools only through the Responses API."""


class FaultyGeneration(ServiceError):
    """The server threw away what the model wrote. Another try may do better."""


def failure(status: int, said: str, wait: float | None, request: Request) -> ServiceError:
    """Judge an error by its HTTP status and its text in lower case."""
    model = request.model
    if _FAULTY.search(said):  # first, since the model's own words follow
        fix = "ask again, or try another TWOSOURCE_MODEL"
        return FaultyGeneration("unusable", f"{model} kept writing faulty JSON: {fix}.")
    if status == 402 or _CREDIT.search(said):
        fix = "add credit to the account behind OPENAI_API_KEY"
        return ServiceError("credit", f"The model account is out of credit: {fix}.")
    if _BAD_KEY.search(said) or (status == 401 and not _NO_MODEL.search(said)):
        fix = "set OPENAI_API_KEY to a valid one"
        return ServiceError("auth", f"The model server did not accept the key: {fix}.")
    if status == 429 and "request too large" not in said:  # which no wait would cure
        fix = "try again later, or raise the account's limit"
        stated = _WAIT.search(said)
        wait = wait or (as_seconds(stated[1]) if stated else None)
        return Busy("rate_limit", f"The model server's rate limit was reached: {fix}.", wait=wait)
    if status in (413, 429) or _OVERFLOW.search(said):
        fix = "lower TWOSOURCE_PASSAGE_CHARS, or give the model a larger context"
        window = int(stated[1]) if (stated := _WINDOW.search(said)) else None
        return Overflow(f"The prompt is too long for {model}: {fix}.", window)
    if refusal := _refusal(status, said, request):
        return refusal
    # Some local servers report a parameter that they cannot validate as a 500.
    if status in (400, 422, 501) or (status == 500 and "response_format" in said):
        message = f"The model server refused the request (HTTP {status}): check {_MODELS}."
        return RejectedParameter(message, said)
    if status >= 500 or status in (408, 409):
        fix = "try again later, or check OPENAI_BASE_URL"
        message = f"The model server is failing (HTTP {status}): {fix}."
        if status in (503, 529):
            return Busy("unreachable", message, wait=wait)
        return RetryableError("unreachable", message, passing=True, wait=wait)
    fix = "check that OPENAI_BASE_URL is its API address, which usually ends in /v1"
    return ServiceError("rejected", f"The model server answered HTTP {status}: {fix}.")


def _refusal(status: int, said: str, request: Request) -> ServiceError | None:
    """A refusal that no change of optional parameters would cure."""
    model = request.model
    if request.has_images and _IMAGE.search(said.replace(model.lower(), "")):
        fix = "send its text instead, or use a model that takes images"
        return ServiceError("rejected", f"{model} cannot read this image: {fix}.")
    if status < 500 and request.tools and _needs_responses(said, request):
        fix = "set TWOSOURCE_MODEL_API=responses"
        return NeedsResponses("rejected", f"{model} cannot call tools on Chat Completions: {fix}.")
    if _NO_TOOLS.search(said):
        return no_tools(model)
    if status < 500 and _NO_MODEL.search(said):
        message = f"The model server has no model named {model} for this key: check {_MODELS}."
        return UnknownModel("rejected", message)
    if status == 403:
        fix = f"check that OPENAI_API_KEY may use {model}, or reword the question"
        return ServiceError("rejected", f"The model server forbade the request: {fix}.")
    return None


def _needs_responses(said: str, request: Request) -> bool:
    refuses_none = "'none'" in said and is_openai_reasoner(request.model)
    return "reasoning_effort" in said and ("tools" in said or refuses_none)


def no_tools(model: str) -> ServiceError:
    fix = "enable them, or change TWOSOURCE_MODEL"
    return ServiceError("rejected", f"{model} cannot call tools on this server: {fix}.")


def unreachable(fix: str, *, passing: bool) -> ServiceError:
    message = f"The model server cannot be reached: {fix}."
    return RetryableError("unreachable", message, passing=passing)


def too_slow(seconds: float) -> ServiceError:
    fix = "raise TWOSOURCE_MODEL_TIMEOUT and TWOSOURCE_MAX_SECONDS, or use a faster model"
    return ServiceError("timeout", f"The model did not answer within {seconds:.0f} s: {fix}.")


def unusable() -> ServiceError:
    fix = "check OPENAI_BASE_URL and TWOSOURCE_MODEL_API"
    return ServiceError("unusable", f"The model server's reply cannot be read: {fix}.")
