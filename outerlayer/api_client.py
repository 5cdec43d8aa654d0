"""A client of the HTTP API. Whatever goes wrong is a Refusal."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any
from urllib.parse import quote

import requests

from outerlayer.refusal import Refusal

MAX_RETRIES = 4
UNREACHABLE = "server_unreachable"
ANSWER_HEADER = "X-OuterLayer-Api"
"""On every answer that is not a refusal, so that another server's JSON is never taken for a success."""


@dataclass(frozen=True)
class ApiClient:
    url: str
    key: str = field(repr=False)
    app_id: str | None = None
    session_id: str | None = None
    timeout: float = 60

    def get(self, path: str, **query: Any) -> Any:
        return self.call("GET", path, query=query)

    def post(self, path: str, **body: Any) -> Any:
        return self.call("POST", path, body)

    def call(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        upload: bytes | IO[bytes] | None = None,
        retries: int = 0,
        idempotent: bool = False,
    ) -> Any:
        """Resends after a 5xx or a 429; after a network error too when sending twice does no harm."""
        given = None if body is None else {name: value for name, value in body.items() if value is not None}
        for attempt in range(min(retries, MAX_RETRIES)):
            try:
                return self._send(method, path, given, query, upload)
            except Refusal as refusal:
                busy = refusal.status >= 500 or refusal.status == 429
                if not (idempotent if refusal.code == UNREACHABLE else busy):
                    raise
            time.sleep(0.25 * 2**attempt)
        return self._send(method, path, given, query, upload)

    def _send(self, method: str, path: str, body: Any, query: Any, upload: bytes | IO[bytes] | None) -> Any:
        if not self.url.startswith(("http://", "https://")):
            raise Refusal("invalid_url", "The server's address must start with https:// or http://.", 400)
        headers = {"X-OuterLayer-App-Id": self.app_id, "X-OuterLayer-Session": self.session_id}
        try:
            response = requests.request(
                method,
                f"{self.url.rstrip('/')}/api/v1{path}",
                params=query,
                json=body,
                data=upload,
                headers={name: quote(value, errors="replace") for name, value in headers.items() if value},
                auth=self._authorize,
                timeout=(min(10, self.timeout), self.timeout),
                allow_redirects=False,
            )
        except requests.RequestException as error:
            message = (
                f"{self.url} did not answer ({type(error).__name__}). Check the address, and that the server is up."
            )
            raise Refusal(UNREACHABLE, message, 503) from None
        except ValueError as error:
            message = f"This request cannot be sent ({error}). Check the address, and that all text is UTF-8."
            raise Refusal("invalid_usage", message, 400) from None
        return self._read(response)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        # As a plain header, the key would lose to an entry in ~/.netrc.
        request.headers["Authorization"] = f"Bearer {quote(self.key.strip(), errors='replace')}"
        return request

    def _read(self, response: requests.Response) -> Any:
        status = response.status_code
        with suppress(ValueError):
            match response.json():
                case answer if status < 300 and ANSWER_HEADER in response.headers:
                    return answer
                case {"error": {"code": str(code), "message": str(message)}}:
                    raise Refusal(code, message, status)
        moved = f" It points to {response.headers['location']}." if response.is_redirect else ""
        fix = "Check the address, and that the server is up."
        raise Refusal(
            "unexpected_response", f"{self.url} answered {status}, not as OuterLayer does.{moved} {fix}", status
        )
