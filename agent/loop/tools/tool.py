"""A tool is a pydantic model: its fields are the arguments, and its docstring is for the model."""

import re
from abc import ABC, abstractmethod
from typing import ClassVar

from pydantic import BaseModel

from twosource.agent.loop.state import LoopState
from twosource.integrations.llm import Shape, shapes


class Tool(BaseModel, ABC):
    writes: ClassVar[bool] = False  # writing tools run one at a time, after the reading ones
    keep_whole: ClassVar[bool] = False  # its output is never cut, and trimmed last

    @abstractmethod
    def use(self, state: LoopState) -> str:
        """The text that goes back to the model. Raises Refusal or ServiceError with the reason."""

    @classmethod
    def shape(cls) -> Shape:
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        return shapes.shape_of(cls, name)
