"""The one way in which an outside call fails."""

from typing import Literal

Cause = Literal[
    "auth",  # a key is wrong or missing
    "credit",  # the account has no money or quota left
    "rate_limit",
    "unreachable",  # no connection, or the server is failing
    "timeout",
    "rejected",  # the service refused this request, such as an unknown model
    "too_large",  # a page past the size limit, or a prompt past the context window
    "unusable",  # a reply came, but nothing can be read from it
    "scanned",  # a document that is only pictures
    "private",  # the address guard refused the URL
    "robots",  # robots.txt disallows the page
    "blocked",  # a login, a paywall or a bot check
    "consent",  # a page that asks for consent to cookies stands before it
    "gone",  # the page or its host does not exist
]


class ServiceError(Exception):
    """An outside call failed.

    The message is one sentence that names the cause and, where there is one, the fix. It may be
    shown in chat, so it holds no key and none of the remote server's own text.
    """

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause: Cause = cause
