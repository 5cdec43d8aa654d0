"""`outerlayer work pr`."""

from typing import Any

import click

from outerlayer.api_client import ApiClient
from outerlayer.cli.checkout import require_repository
from outerlayer.cli.client import api_command, session_option
from outerlayer.cli.output import show
from outerlayer.cli.work.naming import NUMBER, launched_item, repo_option
from outerlayer.refusal import Refusal


@click.command()
@click.argument("number", type=NUMBER)
@repo_option
@session_option
@api_command
def pr(api: ApiClient, number: int, repo: str | None, as_json: bool) -> None:
    """Declare that a pull request belongs to the item that this session was launched for."""
    declared = declare(api, require_repository(repo), number)
    show(as_json, declared, f"✓ {declared['repository']}#{number} is on item #{declared['item']} {declared['title']}")


def declare(api: ApiClient, repository: str, number: int) -> Any:
    return api.post(f"/work/{session_item(api)}/pull-requests", repository=repository, number=number)


def session_item(api: ApiClient) -> int:
    if api.session_id is None:
        message = "no active session detected. Run this in the session that did the work, or pass --session-id."
        raise Refusal("no_session", message)
    if item := launched_item():
        return item
    message = "this session is not launched on a work item. Start it with OUTERLAYER_WORK=<number>."
    raise Refusal("not_launched_on_item", message)
