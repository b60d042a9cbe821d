"""Access to Tavily, with a key or keyless, for search and for reading pages."""

from typing import Any

from twosource.integrations.attempts import Deadline, RetryableError, as_seconds
from twosource.integrations.limiter import Rate
from twosource.integrations.service import Response, Service


class TavilyService(Service):
    label = "Tavily"
    url_setting = "TWOSOURCE_TAVILY_URL"
    rate = Rate(100, 60.0)

    def __init__(self, url: str, key: str | None) -> None:
        super().__init__(url)
        self._key = key

    def _post(self, path: str, fields: dict[str, Any], deadline: Deadline) -> Any:
        headers = {"X-Tavily-Access-Mode": "keyless"}
        if self._key:
            headers = {"Authorization": f"Bearer {self._key}"}
        response = self._send("POST", path, deadline, headers=headers, json=fields)
        body = response.json()
        self._check_access(response, body)
        return body

    def _check_access(self, response: Response, body: object) -> None:
        fix = "try again later" if self._key else "set TAVILY_API_KEY, or try again later"
        match body:  # the keyless cap is known by its shape, whatever the status
            case {"error": dict(error)} if not self._key and response.status < 500:
                raise self._limited(
                    as_seconds(error.get("retry_after_seconds", response.wait)), fix
                )
        if response.status in (401, 403) and not self._key:
            raise RetryableError("auth", "Tavily refused access without a key (set TAVILY_API_KEY)")
        if response.status == 401:
            raise RetryableError("auth", "Tavily did not accept the key (check TAVILY_API_KEY)")
        if response.status in (432, 433):
            raise RetryableError(
                "credit", "Tavily is out of credit (raise the limit of TAVILY_API_KEY)"
            )
        self._check(response, fix)
