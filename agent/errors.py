"""Errors that the caller of a run can mend."""


class UsageError(ValueError):
    """A question or setting is wrong. The message is one sentence with the cause and the fix."""
