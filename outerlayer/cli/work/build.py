"""`outerlayer work build` and `work remove`."""

from contextlib import suppress

import click

from outerlayer.api_client import ApiClient
from outerlayer.cli.client import api_command, session_option
from outerlayer.cli.connection import saved_connection
from outerlayer.cli.output import show
from outerlayer.cli.work.naming import Target, target_options
from outerlayer.cli.work.session import retry_option
from outerlayer.refusal import Refusal


@click.command()
@target_options
@click.option("--local", is_flag=True, help="You build it. No runner takes it.")
@click.option("--note", help="A note for people to read. The agent never sees it.")
@click.option("--instructions", help="Guidance for the agent of this one build, 2,000 characters at most.")
@retry_option
@session_option
@api_command
def build(
    api: ApiClient, target: Target, local: bool, note: str | None, instructions: str | None, retry: int, as_json: bool
) -> None:
    """Start work on an item. A runner builds it, or with --local you do.

    \b
    outerlayer work build --issue 42
    outerlayer work build --issue ENG-123 --repo acme/app --local
    """
    if local and target.item:
        raise click.UsageError("--local takes --issue, not --item. Start a session with OUTERLAYER_WORK=<number>.")
    if local and instructions is not None:
        raise click.UsageError("--instructions applies to host builds. Drop --local, or say it in your own session.")
    if not target.issue and not target.item:
        raise click.UsageError("Pass --issue or --item.")
    named = target.issue_fields() if target.issue else {"item": target.item}
    item = api.call(
        "POST", "/work", named | {"local": local, "note": note, "instructions": instructions}, retries=retry
    )
    if local:
        lines = [
            f"✓ on Work for you to build · #{item['number']} · no host will take it",
            f"  start your session with: {item['launchCommand']}",
        ]
    else:
        issue = f"{item['issueHost']}/{item['reference']}" if item["tracker"] == "github" else item["reference"]
        lines = [f"✓ build requested · item #{item['number']} (issue {issue}) · by {item['requestedBy']}"]
        # The request is recorded by now, so a damaged connection must not make it look refused.
        with suppress(Refusal):
            if (saved := saved_connection()) and saved.app_id == item["appId"]:
                lines.append(f"  {item['url']}")
    show(as_json, item, *lines)


@click.command()
@target_options
@click.option("--reason", required=True, help="Why.")
@api_command
def remove(api: ApiClient, target: Target, reason: str, as_json: bool) -> None:
    """Withdraw your addition of an item. Nothing is deleted."""
    item = api.post(f"/work/{target.number(api)}/remove", reason=reason)
    state = "it is off Work" if item["removed"] else "it stays on Work, because someone else added it too"
    show(as_json, item, f"✓ {'withdrawn' if item['changed'] else 'nothing to withdraw'} · #{item['number']} · {state}")
