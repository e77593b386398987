import http.client
import random
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Mapping
from typing import Any

from .errors import LedgerError, error_of
from .exact import parse_json

# How long the ledger may hold one request.
POLL_WAIT = "30s"
_ATTEMPT_SECONDS = 60.0


class Connection:
    """Sends single requests. bearer gives the token for a request with a method."""

    def __init__(self, url: str, bearer: Callable[[str], str], timeout: float) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError("the client needs a url such as http://127.0.0.1:8420")
        self._url, self._bearer, self._timeout = url.rstrip("/"), bearer, timeout
        # With these handlers alone a refusal is an ordinary response, and no redirect takes the key elsewhere.
        self._opener = urllib.request.OpenerDirector()
        for handler in urllib.request.ProxyHandler(), urllib.request.HTTPHandler(), urllib.request.HTTPSHandler():
            self._opener.add_handler(handler)

    def deadline(self) -> float:
        return time.monotonic() + self._timeout

    def request(
        self, method: str, path: str, body: str | None = None, headers: Mapping[str, str] | None = None,
        deadline: float = float("inf"),
    ) -> Any:
        all_headers = {**(headers or {}), "Authorization": f"Bearer {self._bearer(method)}"}
        data = None if body is None else body.encode()
        request = urllib.request.Request(self._url + path, data, all_headers, method=method)
        patience = max(min(_ATTEMPT_SECONDS, deadline - time.monotonic()), 0.001)
        try:
            with self._opener.open(request, timeout=patience) as response:
                text = response.read()
        except (OSError, http.client.HTTPException) as cause:
            raise LedgerError(503, "unavailable", f"the ledger did not answer: {cause}") from cause
        try:
            document = parse_json(text)
        except ValueError:  # a proxy's page, or an answer that was cut short
            document = None
        succeeded = response.status < 300
        if succeeded and (document is not None or not text):
            return document
        error = error_of(502 if succeeded else response.status, document)
        if (retry_after := response.headers.get("Retry-After", "")).isdecimal():
            error.retry_after = int(retry_after)
        raise error

    def read(self, method: str, path: str, body: str | None = None, deadline: float | None = None) -> Any:
        """Is request for what is safe to repeat."""
        deadline, failures = deadline or self.deadline(), 0
        while True:
            try:
                return self.request(method, path, body, deadline=deadline)
            except LedgerError as error:
                failures += 1
                if not error.temporary or not pause(failures, error.retry_after, deadline):
                    raise


def pause(failures: int, at_least: float, deadline: float) -> bool:
    """Waits longer after each failure, and returns False if that would pass the deadline."""
    seconds = max(min(0.1 * 2.0 ** min(failures - 1, 10), 5) * random.uniform(0.75, 1), at_least)
    if time.monotonic() + seconds >= deadline:
        return False
    time.sleep(seconds)
    return True


def path_of(*parts: str, **query: object) -> str:
    path = "/v1/" + "/".join(urllib.parse.quote(part, safe="") for part in parts)
    given = {name: value for name, value in query.items() if value is not None and value is not False and value != ""}
    spelled = {name: "true" if value is True else value for name, value in given.items()}
    return f"{path}?{urllib.parse.urlencode(spelled, doseq=True)}"
