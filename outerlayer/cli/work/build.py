"""`outerlayer work build`."""

import click

from outerlayer.api_client import ApiClient
from outerlayer.cli.client import api_command, session_option
from outerlayer.cli.output import show
from outerlayer.cli.work.naming import Target, target_options


@click.command()
@target_options
@click.option("--local", is_flag=True, help="You build it. No runner takes it.")
@click.option("--note", help="A note for people to read. The agent never sees it.")
@session_option
@api_command
def build(api: ApiClient, target: Target, local: bool, note: str | None, as_json: bool) -> None:
    """Start work on an issue."""
    if local and target.item:
        raise click.UsageError("--local takes --issue, not --item. Start a session with OUTERLAYER_WORK=<number>.")
    if not target.issue:
        raise click.UsageError("Pass --issue.")
    item = api.post("/work", **target.issue_fields(), local=local, note=note)
    show(
        as_json,
        item,
        f"✓ on Work for you to build · #{item['number']} · no host will take it",
        f"  start your session with: {item['launchCommand']}",
    )
