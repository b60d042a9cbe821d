"""Language models. `client.OpenAIModel` is the implementation."""

from typing import Any, Literal, Protocol

from pydantic import BaseModel


class Shape(BaseModel, frozen=True):
    """A named JSON schema: the form of a reply, or the arguments of a tool."""

    name: str
    json_schema: dict[str, Any]
    description: str = ""


class ToolCall(BaseModel, frozen=True):
    id: str
    name: str
    arguments: str  # JSON, as the model wrote it


class Message(BaseModel, frozen=True):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    # An assistant turn as the server sent it: some servers need their own fields echoed back.
    wire: tuple[dict[str, Any], ...] = ()


class Request(BaseModel, frozen=True):
    model: str
    messages: tuple[Message, ...]
    max_output_tokens: int
    output: Shape | None = None
    tools: tuple[Shape, ...] = ()


class Tokens(BaseModel, frozen=True):
    input: int = 0
    output: int = 0
    cached: int = 0  # part of `input`
    cache_write: int = 0  # part of `input`


class Reply(BaseModel, frozen=True):
    message: Message  # its text has any <think> block removed
    tokens: Tokens  # estimated when the server reports none
    finish: Literal["done", "cut_off", "refused"] = "done"


class Model(Protocol):
    def complete(self, request: Request, timeout: float) -> Reply:
        """Make one call, retries included, within `timeout` seconds. Raises ServiceError."""
