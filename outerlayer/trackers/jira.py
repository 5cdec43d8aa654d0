"""Jira Cloud's REST API: https://developer.atlassian.com/cloud/jira/platform/rest/v3/"""

from urllib.parse import quote

from pydantic import AwareDatetime
from requests.auth import HTTPBasicAuth

from outerlayer.trackers.adf import Node, to_markdown
from outerlayer.trackers.client import Named, S, Shape, TrackerClient
from outerlayer.trackers.issue import FoundIssue, IssueUnreadable


class _Keyed(Shape):
    key: str


class _User(Shape):
    display_name: str | None = None


class _Account(Shape):
    account_id: str


class _Status(Named):
    status_category: _Keyed


class _Fields(Shape):
    summary: str
    description: Node | None = None
    status: _Status
    issuetype: Named
    labels: tuple[str, ...] = ()
    reporter: _User | None = None
    created: AwareDatetime


class _Issue(_Keyed):
    fields: _Fields


class Jira(TrackerClient):
    name = "Jira"

    def __init__(self, url: str, email: str, token: str) -> None:
        super().__init__(url, HTTPBasicAuth(email.encode(), token))

    def check_access(self, projects: list[str]) -> None:
        if self._get(_Account, "myself") is None:
            raise IssueUnreadable("unreadable", f"There is no Jira Cloud site at {self.url}. Check the address.")
        for key in projects:
            if self._get(_Keyed, f"project/{key}") is None:
                raise self._unseen(f"the project {key}")

    def _find(self, key: str) -> FoundIssue | None:
        issue = self._get(_Issue, f"issue/{quote(key, safe='')}", fields=",".join(_Fields.model_fields))
        if issue is None:
            return None
        fields = issue.fields
        return FoundIssue(
            title=fields.summary,
            url=f"{self.url}/browse/{issue.key}",
            state=fields.status.name,
            open=fields.status.status_category.key != "done",
            body=to_markdown(fields.description) if fields.description else "",
            author=fields.reporter.display_name if fields.reporter else None,
            type=fields.issuetype.name,
            labels=sorted(fields.labels),
            opened_at=fields.created,
        )

    def _get(self, shape: type[S], path: str, **parameters: str) -> S | None:
        response = self._send("GET", f"/rest/api/3/{path}", params=parameters, headers={"Accept": "application/json"})
        if response.status_code in (401, 403):
            raise self._refused()
        return None if response.status_code == 404 else self._parse(shape, response)
