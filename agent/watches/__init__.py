"""Watches: a page, a question or the audience, looked at again on a schedule."""
