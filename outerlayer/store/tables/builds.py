"""What a host build is given, and what it asks the App to do."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from outerlayer.store.columns import CreatedAt, Serial, Table
from outerlayer.store.tables.items import Claim


class GitToken(Table):
    """Kept, encrypted, only so that it can be revoked when its claim ends."""

    __tablename__ = "git_tokens"

    id: Mapped[Serial]
    claim_id: Mapped[str] = mapped_column(ForeignKey("claims.id"), index=True)
    sealed: Mapped[str]
    expires_at: Mapped[datetime]


class Opening(Table):
    """A request to open or edit a pull request as the App."""

    __tablename__ = "openings"

    id: Mapped[Serial]
    claim_id: Mapped[str] = mapped_column(ForeignKey("claims.id"), index=True)
    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))
    title: Mapped[str]
    body: Mapped[str]
    requested_at: Mapped[CreatedAt]
    posted: Mapped[bool] = mapped_column(default=False)
    """GitHub was asked to create the pull request, and may have."""
    result: Mapped[dict[str, Any] | None]
    """The pull request, or a refusal under `error`. None while it is pending."""

    claim: Mapped[Claim] = relationship()
