"""Typed reads and writes under one identity."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlencode

import httpx
from pydantic import BaseModel, RootModel, ValidationError, create_model

from outerlayer.github.errors import Unavailable
from outerlayer.lru import LRU

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class _Page:
    etag: str | None
    value: Any
    next_url: str | None


Revalidated = LRU[tuple[object, str], _Page]


class Client(ABC):
    def __init__(self, identity: object, revalidated: Revalidated) -> None:
        self._identity = identity
        self._revalidated = revalidated

    @abstractmethod
    def send(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, headers: Mapping[str, str] | None = None
    ) -> httpx.Response: ...

    def get(self, model: type[M], path: str, *, revalidate: bool = False) -> M:
        """With `revalidate`, asks by ETag: an unchanged answer then costs no quota."""
        value: M = self._get(model, path, revalidate).value
        return value

    def each(
        self, model: type[M], path: str, *, within: str | None = None, revalidate: bool = False, **query: str | int
    ) -> Iterator[M]:
        """Every entry of a paged list, which some replies wrap in the field `within`."""
        url: str | None = f"{path}?{urlencode({**query, 'per_page': 100})}"
        while url:
            page = self._get(_list_of(model, within), url, revalidate)
            yield from getattr(page.value, within or "root")
            url = page.next_url

    def write(self, model: type[M], method: str, path: str, body: Mapping[str, Any]) -> M:
        return _parse(model, self.send(method, path, body))

    def _get(self, model: type[BaseModel], url: str, revalidate: bool) -> _Page:
        known = self._revalidated.get((self._identity, url)) if revalidate else None
        response = self.send("GET", url, headers={"If-None-Match": known.etag} if known and known.etag else None)
        if known and response.status_code == 304:
            return known
        page = _Page(response.headers.get("etag"), _parse(model, response), response.links.get("next", {}).get("url"))
        return self._revalidated.put((self._identity, url), page) if revalidate else page


@cache
def _list_of(model: Any, within: str | None) -> type[BaseModel]:
    fields: dict[str, Any] = {within or "root": (list[model], ...)}
    return create_model("Page", **fields) if within else RootModel[list[model]]


def _parse(model: type[M], response: httpx.Response) -> M:
    try:
        return model.model_validate_json(response.content)
    except ValidationError:
        # The error's own text would quote the reply, which can hold a token.
        raise Unavailable(f"GitHub's answer to {response.request.url.path} was not of the expected form") from None
