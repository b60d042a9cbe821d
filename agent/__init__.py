"""The research core. It blocks, and knows no chat platform."""

from twosource.agent.config import Config
from twosource.agent.errors import UsageError
from twosource.agent.events import Progress
from twosource.agent.schema import Report

__all__ = ["Config", "Progress", "Report", "UsageError"]
