"""The data in a page or behind an endpoint, as lines that can be quoted."""

from twosource.integrations.structured.reader import STOPPED, DataReader

__all__ = ["STOPPED", "DataReader"]
