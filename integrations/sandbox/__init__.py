"""Runs untrusted Python in a process that the kernel confines."""

from twosource.integrations.sandbox.results import Chart, Result
from twosource.integrations.sandbox.runner import run_python
from twosource.integrations.sandbox.selftest import unavailable

__all__ = ["Chart", "Result", "run_python", "unavailable"]
