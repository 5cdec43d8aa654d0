"""`outerlayer work wait` and `watch`."""

import hashlib
import json
import math
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click
import platformdirs

from outerlayer.api_client import ApiClient
from outerlayer.cli.client import NUMBER, api_command
from outerlayer.cli.output import complain, show
from outerlayer.refusal import Refusal

POLL_SECONDS = 1
OUTAGE_SECONDS = 600


def scope_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--after", type=click.IntRange(0), metavar="ID", help="Start after this event; 0 is the first."),
        click.option("--batch", type=NUMBER, metavar="N", help="Only this batch's items."),
        click.option("--item", type=NUMBER, metavar="N", help="Only this item."),
    ):
        command = option(command)
    return command


@click.command()
@click.option("--next", "only_next", is_flag=True, help="Print one event, and exit.")
@click.option("--timeout", type=click.IntRange(0), metavar="SECONDS", help="Give up after this long, and exit 1.")
@scope_options
@api_command
def wait(
    api: ApiClient, only_next: bool, timeout: int | None, after: int | None, as_json: bool, **scope: int | None
) -> None:
    """Print each event of the builds once, and ALL FINISHED when none is running or can start.

    It goes on where the last call with this key and these filters left off, and so misses nothing in between.

    \b
    outerlayer work wait --next --batch 3
    """
    bookmark, deadline = _bookmark(api, scope), math.inf if timeout is None else time.monotonic() + timeout
    after = after if after is not None else _read(bookmark)
    while True:
        news = get_patiently(api, "/events", {"after": after, **scope}, deadline)
        for event in news["events"]:
            _show(event, as_json)
            _save(bookmark, event["id"])
            if only_next:
                return
        if news["cursor"] != after:
            _save(bookmark, after := news["cursor"])
        if news["finished"]:
            show(as_json, {"kind": "finished", "text": "ALL FINISHED"}, "ALL FINISHED")
            return
        if not news["events"]:
            if time.monotonic() >= deadline:
                raise Refusal("still_running", f"Builds are running or queued after {timeout} s. See `work board`.")
            time.sleep(POLL_SECONDS)


@click.command()
@scope_options
@api_command
def watch(api: ApiClient, after: int | None, as_json: bool, **scope: int | None) -> None:
    """Print the last day's events, then each new one, until interrupted. It takes none away from `wait`."""
    while True:
        news = get_patiently(api, "/events", {"after": after, **scope})
        for event in news["events"]:
            _show(event, as_json)
        after = news["cursor"]
        time.sleep(0 if news["events"] else POLL_SECONDS)


def get_patiently(api: ApiClient, path: str, query: dict[str, Any], deadline: float = math.inf) -> Any:
    """A night's wait must outlast a restart of the server."""
    deadline, told = min(deadline, time.monotonic() + OUTAGE_SECONDS), False
    while True:
        try:
            return api.get(path, **query)
        except Refusal as refusal:
            if not refusal.is_outage or time.monotonic() >= deadline:
                raise
            if not told:
                complain(f"{refusal.message} Trying again for up to {deadline - time.monotonic():.0f} s.")
                told = True
        time.sleep(POLL_SECONDS)


def _show(event: dict[str, Any], as_json: bool) -> None:
    what = " ".join(
        str(each) for each in (event["kind"], event["outcome"], event["query"] and f"query {event['query']}") if each
    )
    text = f": {' '.join(event['text'].split())}" if event["text"] else ""
    show(as_json, event, f"{datetime.fromisoformat(event['at']).astimezone():%H:%M:%S} #{event['item']} {what}{text}")


def _bookmark(api: ApiClient, scope: dict[str, int | None]) -> Path:
    name = hashlib.sha256(json.dumps([api.url.rstrip("/"), api.key, scope], sort_keys=True).encode()).hexdigest()
    return platformdirs.user_state_path("outerlayer", ensure_exists=True) / f"wait-{name[:32]}"


def _read(bookmark: Path) -> int | None:
    try:
        return int(bookmark.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _save(bookmark: Path, event_id: int) -> None:
    bookmark.write_text(str(event_id))
