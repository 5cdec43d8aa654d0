"""What the Linear and Jira clients share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

import requests
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from outerlayer.trackers.issue import FoundIssue, IssueUnreadable, TrackerRateLimited, TrackerUnavailable

TIMEOUT_SECONDS = 8


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Named(Shape):
    name: str


S = TypeVar("S", bound=Shape)


def project_of(key: str) -> str:
    return key.rpartition("-")[0]


class TrackerClient(ABC):
    name: str

    def __init__(self, url: str, auth: Callable[[requests.PreparedRequest], requests.PreparedRequest]) -> None:
        self.url = url
        self._auth = auth

    @abstractmethod
    def check_access(self, projects: list[str]) -> None:
        """Raises IssueUnreadable unless the token works and sees each team or project."""

    @abstractmethod
    def _find(self, key: str) -> FoundIssue | None: ...

    def issue(self, key: str) -> FoundIssue:
        if found := self._find(key):
            return found
        # Both trackers call what a token may not see "not found", and Jira says so to a revoked token too.
        self.check_access([project_of(key)])
        raise IssueUnreadable("not_found", f"{self.name} has no issue {key} that its token can see. Check the key.")

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        try:
            response = requests.request(
                method, self.url + path, auth=self._auth, timeout=TIMEOUT_SECONDS, allow_redirects=False, **options
            )
        except requests.RequestException as error:
            raise TrackerUnavailable(f"{self.name} did not answer ({type(error).__name__})") from None
        if response.status_code == 429:
            raise TrackerRateLimited(self.name)
        if response.status_code >= 500:
            raise self._unusable(response)
        return response

    def _parse(self, shape: type[S], response: requests.Response) -> S:
        try:
            return shape.model_validate_json(response.content)
        except ValidationError:
            raise self._unusable(response) from None

    def _unusable(self, response: requests.Response) -> TrackerUnavailable:
        return TrackerUnavailable(f"{self.name} gave no usable answer (HTTP {response.status_code})")

    def _refused(self) -> IssueUnreadable:
        return IssueUnreadable("unreadable", f"{self.name} refuses the token. Connect it with one that works.")

    def _unseen(self, what: str) -> IssueUnreadable:
        return IssueUnreadable("unreadable", f"The {self.name} token cannot see {what}. Check the key and its access.")
