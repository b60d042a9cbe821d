"""The research core. It blocks, and knows no chat platform."""

from twosource.agent.config import Config
from twosource.agent.conversation.questions import validate_question
from twosource.agent.engine import run
from twosource.agent.errors import UsageError
from twosource.agent.runtime.events import Listener, Progress
from twosource.agent.schema import Report

__all__ = ["Config", "Listener", "Progress", "Report", "UsageError", "run", "validate_question"]
