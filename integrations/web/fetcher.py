"""Fetches a URL: guarded, polite, and bounded in time and size."""

import time
from collections.abc import Callable

import httpx

from twosource.integrations import network
from twosource.integrations.attempts import Deadline
from twosource.integrations.domains import within
from twosource.integrations.errors import ServiceError
from twosource.integrations.web import robots
from twosource.integrations.web.guard import Guard, Resolver, system_resolver
from twosource.integrations.web.pacing import Pacer
from twosource.integrations.web.response import (
    Outage,
    Response,
    Version,
    check_status,
    too_large,
    too_slow,
)
from twosource.integrations.web.session import Session, UnknownIssuer

_MAX_REDIRECTS = 8
_REDIRECTS = (301, 302, 303, 307, 308)
# Wikimedia's policy requires a contact in the user agent.
_WANT_CONTACT = tuple(
    f"{name}.org"
    for name in ("wikipedia", "wikimedia", "wikidata", "wiktionary", "wikisource", "wikivoyage")
)


class Fetcher:
    """Thread-safe. Share one, so that all runs keep to the same robots.txt rules and pace."""

    def __init__(
        self,
        proxy: str | None = None,
        allow_private: bool = False,
        resolver: Resolver = system_resolver,
        max_bytes: int = 10_000_000,
        check_url: Callable[[str], None] = lambda _: None,
        contact: str | None = None,
    ) -> None:
        """`check_url` sees each URL before its site is contacted, and may raise ServiceError."""
        self._check_url = check_url
        self._proxy = proxy
        self._contact = contact
        self._guard = Guard(resolver, allow_private)
        self._max_bytes = max_bytes
        self._robots = robots.Robots()
        self._pacer = Pacer()
        self._headers = {
            "User-Agent": network.user_agent(contact),
            "Accept": "text/html,application/xhtml+xml,text/*;q=0.9,*/*;q=0.5",
            "Accept-Encoding": "gzip, deflate",
        }

    def get(self, url: str, timeout: float, known: Version | None = None) -> Response:
        """A successful response, within `timeout` seconds in all. Raises ServiceError.

        Its status is 304, with no body, if the page is still the `known` version.
        """
        deadline = Deadline(timeout)
        target = self._guard.admit(url)
        paced: set[bytes] = set()
        allowed = ""  # the URL being fetched, once robots.txt has allowed it

        def fetch_robots(url: httpx.URL) -> Response:
            return self._follow(session, url, robots.MAX_BYTES, lambda _: {})

        def before_each(url: httpx.URL) -> dict[str, str]:
            nonlocal allowed
            allowed = ""
            self._check_url(str(url))
            try:
                crawl_delay = self._robots.check(url, fetch_robots, deadline)
            except UnknownIssuer as error:  # a browser may find the missing certificate
                raise Outage(error, str(url), is_allowed=False) from error
            if url.raw_host not in paced:  # a redirect within a host is the same visit
                paced.add(url.raw_host)
                time.sleep(self._pacer.reserve(str(url), crawl_delay, deadline.require()))
            allowed = str(url)
            return known.conditions(allowed) if known else {}

        try:
            with Session(self._guard, self._proxy, deadline) as session:
                response = self._follow(session, target, self._max_bytes, before_each)
            if _redirects(response):
                raise ServiceError("unusable", "It redirects too often.")
            if not (known and known.url == response.url and response.status == 304):
                self._check_status(response)
        except TimeoutError:
            raise (Outage(too_slow(), allowed) if allowed else too_slow()) from None
        except ServiceError as error:
            if allowed and error.cause in ("unreachable", "timeout"):
                raise Outage(error, allowed) from error
            raise
        if response.cut_at:
            raise too_large(response.cut_at)
        return response

    def may_share(self, url: str, timeout: float) -> bool:
        """Whether the URL is public, so that an outside service may be told of it."""
        return self._guard.is_shareable(url, Deadline(timeout))

    def _follow(
        self,
        session: Session,
        url: httpx.URL,
        limit: int,
        before_each: Callable[[httpx.URL], dict[str, str]],
    ) -> Response:
        """Follow redirects. `before_each` may refuse a URL, and gives the extra headers for it."""
        cookies = httpx.Cookies()  # some sites redirect until theirs comes back
        for _ in range(_MAX_REDIRECTS + 1):
            request = httpx.Request(
                "GET", url, headers=self._headers | before_each(url), cookies=cookies
            )
            response = session.send(request, limit)
            if not _redirects(response):
                break
            set_cookies = [
                ("set-cookie", v) for v in response.headers.get_list("set-cookie") if v.isascii()
            ]
            cookies.extract_cookies(httpx.Response(302, headers=set_cookies, request=request))
            url = self._guard.admit(response.headers.get_list("location")[0], base=url)
        return response

    def _check_status(self, response: Response) -> None:
        try:
            check_status(response)
        except ServiceError as error:
            is_refused = response.status in (403, 429) and within(response.url, _WANT_CONTACT)
            if is_refused and not self._contact:
                message = "Wikimedia asks programs for a contact: set TWOSOURCE_CONTACT."
                raise ServiceError(error.cause, message) from error
            raise


def _redirects(response: Response) -> bool:
    return response.status in _REDIRECTS and "location" in response.headers
