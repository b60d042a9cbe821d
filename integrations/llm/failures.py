"""A model server's errors, each retold as one sentence with its fix."""

import re

from twosource.integrations.attempts import RetryableError
from twosource.integrations.errors import Cause, ServiceError

_CREDIT = re.compile(r"insufficient_quota|credit.balance|spend_limit_exceeded")
_BAD_KEY = re.compile(r"invalid_api_key|api key not valid|valid api key")
_OVERFLOW = re.compile(r"context.(length|size|window)|prompt is too long|input token count")
_NO_MODEL = re.compile(r"model_not_found|model.{0,80}(not found|not exist)|(valid|unknown) model")
_NO_TOOLS = re.compile(r"not support tools|tool.choice|--jinja")
_MODELS = "TWOSOURCE_MODEL and TWOSOURCE_FAST_MODEL"


class RejectedParameter(ServiceError):
    """A refusal, perhaps of an optional parameter. Never show `said`, the server's text."""

    def __init__(self, cause: Cause, message: str, said: str) -> None:
        super().__init__(cause, message)
        self.said = said


def failure(status: int, said: str, wait: float | None, model: str) -> ServiceError:
    """Judge an error by its HTTP status and its text in lower case."""
    if status == 402 or _CREDIT.search(said):
        fix = "add credit to the account behind OPENAI_API_KEY"
        return ServiceError("credit", f"The model account is out of credit: {fix}.")
    if status == 401 or _BAD_KEY.search(said):
        fix = "set OPENAI_API_KEY to a valid one"
        return ServiceError("auth", f"The model server did not accept the key: {fix}.")
    if status == 429:
        fix = "try again later, or lower TWOSOURCE_MODEL_CONCURRENCY"
        message = f"The model server's rate limit was reached: {fix}."
        return RetryableError("rate_limit", message, passing=True, wait=wait)
    if status == 413 or _OVERFLOW.search(said):
        fix = "lower TWOSOURCE_PASSAGE_CHARS, or give the model a larger context"
        return ServiceError("too_large", f"The prompt is too long for {model}: {fix}.")
    if reason := _rejection(status, said, model):
        return ServiceError("rejected", reason)
    # Some local servers report a parameter that they cannot validate as a 500.
    if status in (400, 422, 501) or (status == 500 and "response_format" in said):
        message = f"The model server refused the request (HTTP {status}): check {_MODELS}."
        return RejectedParameter("rejected", message, said)
    if status >= 500 or status in (408, 409):
        fix = "try again later, or check OPENAI_BASE_URL"
        message = f"The model server is failing (HTTP {status}): {fix}."
        return RetryableError("unreachable", message, passing=True, wait=wait)
    fix = "check that OPENAI_BASE_URL is its API address, which usually ends in /v1"
    return ServiceError("rejected", f"The model server answered HTTP {status}: {fix}.")


def _rejection(status: int, said: str, model: str) -> str | None:
    """A refusal that no change of optional parameters would cure."""
    if status == 403:
        fix = f"check that OPENAI_API_KEY may use {model}, or reword the question"
        return f"The model server forbade the request: {fix}."
    if status < 500 and "reasoning_effort" in said and ("tools" in said or "'none'" in said):
        return f"{model} cannot call tools on Chat Completions: set TWOSOURCE_MODEL_API=responses."
    if _NO_TOOLS.search(said):
        return f"{model} cannot call tools on this server: enable them, or change TWOSOURCE_MODEL."
    if status < 500 and _NO_MODEL.search(said):
        return f"The model server has no model named {model}: check {_MODELS}."
    return None


def unreachable(*, passing: bool) -> ServiceError:
    fix = "check the network, and that OPENAI_BASE_URL names a running server"
    return RetryableError(
        "unreachable", f"The model server cannot be reached: {fix}.", passing=passing
    )


def too_slow(seconds: float) -> ServiceError:
    fix = "raise TWOSOURCE_MODEL_TIMEOUT and TWOSOURCE_MAX_SECONDS, or use a faster model"
    return ServiceError("timeout", f"The model did not answer within {seconds:.0f} s: {fix}.")


def unusable() -> ServiceError:
    fix = "check OPENAI_BASE_URL and TWOSOURCE_MODEL_API"
    return ServiceError("unusable", f"The model server's reply cannot be read: {fix}.")
