"""The App, installed on one account."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from .basics import Json, now, small_id
from .git import Files
from .limits import RateLimited
from .repository import Repository
from .shapes import accounts

if TYPE_CHECKING:
    from .hub import StandIn


class Installation(RateLimited):
    def __init__(self, hub: StandIn, account: str) -> None:
        super().__init__()
        self.hub = hub
        self.id = small_id()
        self.account = account
        self.permissions = dict(hub.app.permissions)
        self.repositories: dict[int, Repository] = {}
        self.created_at = now()
        self.suspended_at: int | None = None

    @property
    def active(self) -> bool:
        return self.suspended_at is None and self.id in self.hub.installations

    def create_repository(
        self, name: str, files: Files | None = None, private: bool = True, default_branch: str = "main"
    ) -> Repository:
        with self.hub.change():
            repository = Repository(
                self, name, {"README.md": name} if files is None else files, private, default_branch
            )
            self.add_repository(repository)
            return repository

    def add_repository(self, repository: Repository) -> None:
        if repository.owner != self.account:
            raise ValueError(f"{repository.full_name} does not belong to {self.account}: transfer it instead")
        with self.hub.change():
            repository.installation = self
            self.repositories[repository.id] = repository
            self._announce_selection("added", repository)

    def remove_repository(self, repository: Repository) -> None:
        with self.hub.change():
            if self.repositories.pop(repository.id, None):
                self._announce_selection("removed", repository)

    def suspend(self) -> None:
        with self.hub.change():
            self.suspended_at = now()
            self.announce("suspend")

    def unsuspend(self) -> None:
        with self.hub.change():
            self.suspended_at = None
            self.announce("unsuspend")

    def uninstall(self) -> None:
        with self.hub.change():
            del self.hub.installations[self.id]
            self.announce("deleted")
            self.repositories.clear()

    def accept_permissions(self, permissions: Mapping[str, str]) -> None:
        """Replace everything that the installation grants."""
        with self.hub.change():
            self.permissions = dict(permissions)
            self.announce("new_permissions_accepted")

    def announce(self, action: str) -> None:
        repositories = [accounts.repository_summary(repository) for repository in self.repositories.values()]
        self._emit("installation", {"action": action, "repositories": repositories})

    def _announce_selection(self, action: str, repository: Repository) -> None:
        payload: Json = {"action": action, "repository_selection": "selected", "requester": None}
        payload |= {"repositories_added": [], "repositories_removed": []}
        payload[f"repositories_{action}"] = [accounts.repository_summary(repository)]
        if self.active:
            self._emit("installation_repositories", payload)

    def _emit(self, event: str, payload: Json) -> None:
        sender = accounts.user(self.hub.url, self.hub.signed_in)
        self.hub.emit(event, {**payload, "installation": accounts.installation(self), "sender": sender})
