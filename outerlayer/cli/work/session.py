"""`outerlayer work link-session`, and releasing a session's lease."""

import click

from outerlayer.api_client import ApiClient
from outerlayer.cli.client import NUMBER, api_command, session_option
from outerlayer.cli.output import show
from outerlayer.refusal import Refusal

retry_option = click.option(
    "--retry",
    metavar="COUNT",
    default="0",
    callback=lambda _context, _option, value: int(value) if value.isdecimal() else 0,
    help="Resend up to 4 times when the server is busy or failing.",
)


@click.command("link-session")
@click.argument("number", type=NUMBER)
@click.option("--no-lease", is_flag=True, help="Link only, and take no claim.")
@click.option("--ended", is_flag=True, help="Release the session's claim instead.")
@retry_option
@session_option
@api_command
def link_session(api: ApiClient, number: int, no_lease: bool, ended: bool, retry: int, as_json: bool) -> None:
    """Link the calling session to an item, and take or renew its 20-minute claim."""
    if ended:
        release_lease(api, number, as_json, retry)
        return
    _require_session(api)
    linked = api.call("POST", f"/work/{number}/session", {"lease": not no_lease}, retries=retry, idempotent=True)
    lines, claim = [f"✓ session linked · #{number} {linked['title']}"], linked["claim"]
    if linked["leased"]:
        lines.append(f"  it holds the lease until {claim['expiresAt']}")
    elif claim and not no_lease:
        holder = f"a session of {claim['host']}" if claim["kind"] == "session" else f"the runner {claim['host']}"
        lines.append(f"  no lease taken: {holder} holds the item until {claim['expiresAt']}")
    show(as_json, linked, *lines)


def release_lease(api: ApiClient, number: int, as_json: bool, retries: int = 0) -> None:
    _require_session(api)
    released = api.call("POST", f"/work/{number}/session/release", retries=retries, idempotent=True)
    claim = released["claim"]
    line = f"✓ lease released · #{number} · {claim['releasedAt']}" if claim else f"✓ no lease to release · #{number}"
    show(as_json, released, line)


def _require_session(api: ApiClient) -> None:
    if api.session_id is None:
        raise Refusal("no_session", "no session id detected. Run this in a session, or pass --session-id.")
