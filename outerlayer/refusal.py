"""A no with a stable code and a sentence that names the fix."""

FAULTY_BODY = (400, 413)


class Refusal(Exception):
    def __init__(self, code: str, message: str, status: int = 409) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status

    @property
    def is_outage(self) -> bool:
        """The same request may succeed later. A proxy can answer anything while the server restarts."""
        from_a_proxy = self.code == "unexpected_response" and self.status not in FAULTY_BODY
        return self.status >= 500 or self.status == 429 or from_a_proxy

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}


def invalid_request(message: str) -> Refusal:
    return Refusal("invalid_request", message, 400)


def misconfigured(message: str) -> Refusal:
    return Refusal("misconfigured", message, 503)
