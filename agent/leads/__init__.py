"""Lead searches against a conversation's audience. `methods.leads` runs them."""

from twosource.agent.leads.sheet import table

__all__ = ["table"]
