"""The data in a page or behind an endpoint, as lines that can be quoted."""

from twosource.integrations.structured.reader import DataReader

__all__ = ["DataReader"]
