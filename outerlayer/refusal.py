"""A no with a stable code and a sentence that names the fix."""


class Refusal(Exception):
    def __init__(self, code: str, message: str, status: int = 409) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}


def invalid_request(message: str) -> Refusal:
    return Refusal("invalid_request", message, 400)


def misconfigured(message: str) -> Refusal:
    return Refusal("misconfigured", message, 503)
