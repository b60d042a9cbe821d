"""What search routes and outside readers share: the HTTP exchange and its failures."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from twosource.integrations import network
from twosource.integrations.attempts import CONNECT_SECONDS, Deadline, RetryableError, retry_after
from twosource.integrations.errors import ServiceError
from twosource.integrations.limiter import CircuitBreaker, Rate

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

_LEAST_SECONDS = 0.25


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def wait(self) -> float | None:
        return retry_after(self.headers)

    def json(self) -> Any:
        """The body as JSON, or None if it is something else."""
        try:
            return json.loads(self.text)
        except ValueError:
            return None


class Service:
    """A server named in the settings. A RetryableError's message is a clause: cause, then fix."""

    label: str
    url_setting: str
    rate: Rate | None = None
    refusal = "refused the request"
    connect_seconds = CONNECT_SECONDS

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._client: httpx.Client | None = None
        self._lock = threading.Lock()

    def call_if_up(self, breaker: CircuitBreaker, work: Callable[[], T], deadline: Deadline) -> T:
        """Do the work in its turn, unless the service has lately failed."""
        if deadline.left < _LEAST_SECONDS:  # a timeout would count against it for no fault
            raise self.too_slow()
        if breaker.is_failing:
            raise RetryableError("unreachable", f"{self.label} has just failed (try again later)")
        return breaker.call(work, patience=deadline.left / 4)

    @contextmanager
    def _any_reply(self) -> Iterator[None]:
        """Lets code index into a reply freely, and reports a malformed one."""
        try:
            yield
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            raise self._unusable() from None

    def _send(self, method: str, path: str, deadline: Deadline, **options: Any) -> Response:
        import httpx
        import socksio

        try:
            return deadline.run(lambda: self._exchange(method, path, deadline, options))
        except (TimeoutError, httpx.ReadTimeout):
            raise self.too_slow() from None
        except (httpx.RequestError, httpx.InvalidURL, socksio.SOCKSError) as error:
            fix = network.advice(error, self._url, self.url_setting)
            message = f"{self.label} cannot be reached ({fix})"
            dropped = isinstance(error, httpx.RemoteProtocolError | httpx.ReadError)
            raise RetryableError("unreachable", message, passing=dropped) from None

    def _exchange(
        self, method: str, path: str, deadline: Deadline, options: dict[str, Any]
    ) -> Response:
        import httpx

        with self._lock:
            if self._client is None:
                # Uncompressed, so that the size limit is a limit on memory too.
                headers = {"User-Agent": network.user_agent(), "Accept-Encoding": "identity"}
                self._client = httpx.Client(
                    headers=headers,
                    verify=network.ssl_context(),
                    proxy=network.proxy_for(self._url),
                    trust_env=False,
                )
        timeout = httpx.Timeout(deadline.left, connect=min(self.connect_seconds, deadline.left))
        with self._client.stream(method, self._url + path, timeout=timeout, **options) as reply:
            if (body := deadline.read(reply.iter_raw())) is None:
                raise self._too_large()
            return Response(reply.status_code, reply.headers, body)

    def _check(self, response: Response, limit_fix: str = "try again later") -> None:
        """Raise for a status that means the same on every route."""
        status, wait = response.status, response.wait
        if status == 429:
            raise self._limited(wait, limit_fix)
        if status >= 500:
            message = f"{self.label} is failing with HTTP {status} (try again later)"
            raise RetryableError("unreachable", message, passing=True, wait=wait)
        if status in (400, 403, 422):
            raise self._refused()
        if status != 200:
            message = f"{self.label} answered HTTP {status} (check {self.url_setting})"
            raise RetryableError("unreachable", message)

    def _limited(self, wait: float | None, fix: str) -> RetryableError:
        message = f"{self.label} has reached its rate limit ({fix})"
        return RetryableError("rate_limit", message, passing=wait is not None, wait=wait)

    def _refused(self) -> RetryableError:
        return RetryableError("rejected", f"{self.label} {self.refusal}")

    def _unusable(self) -> RetryableError:
        message = f"{self.label} sent a reply that cannot be read (check {self.url_setting})"
        return RetryableError("unusable", message)

    def _too_large(self) -> ServiceError:
        return self._unusable()

    def too_slow(self) -> RetryableError:
        return RetryableError("timeout", f"{self.label} did not answer in time (try again later)")
