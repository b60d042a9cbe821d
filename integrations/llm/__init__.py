"""Language models. `client.OpenAIModel` is the implementation."""

from base64 import b64encode
from typing import Any, Literal, Protocol

from pydantic import BaseModel, Field


class Shape(BaseModel, frozen=True):
    """A named JSON schema: the form of a reply, or the arguments of a tool."""

    name: str
    json_schema: dict[str, Any]
    description: str = ""


class ToolCall(BaseModel, frozen=True):
    id: str
    name: str
    arguments: str  # JSON, as the model wrote it


class Image(BaseModel, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    """A picture for the model to look at. Ollama takes no GIF."""

    media_type: Literal["image/jpeg", "image/png", "image/webp", "image/gif"]
    data: bytes = Field(repr=False)

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{b64encode(self.data).decode()}"


class Message(BaseModel, frozen=True):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    # An assistant turn as the server sent it: some servers need their own fields echoed back.
    wire: tuple[dict[str, Any], ...] = ()
    # In a user's turn. Left out when empty, since a request's JSON is its key in stored journals.
    images: tuple[Image, ...] = Field((), exclude_if=lambda images: not images)


class Request(BaseModel, frozen=True):
    model: str
    messages: tuple[Message, ...]
    max_output_tokens: int
    output: Shape | None = None
    tools: tuple[Shape, ...] = ()

    @property
    def has_images(self) -> bool:
        return any(message.images for message in self.messages)


class Tokens(BaseModel, frozen=True):
    input: int = 0
    output: int = 0
    cached: int = 0  # part of `input`
    cache_write: int = 0  # part of `input`

    def plus(self, other: "Tokens") -> "Tokens":
        return Tokens(**{name: count + getattr(other, name) for name, count in self})


class Reply(BaseModel, frozen=True):
    message: Message  # its text has any <think> block removed
    tokens: Tokens  # estimated when the server reports none
    finish: Literal["done", "cut_off", "refused"] = "done"
    # For the client to learn from.
    has_thoughts: bool = Field(False, exclude=True)
    from_ollama: bool = Field(False, exclude=True)


class Model(Protocol):
    def complete(self, request: Request, timeout: float) -> Reply:
        """Make one call, retries included, within `timeout` seconds. Raises ServiceError."""
