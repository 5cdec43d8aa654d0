"""`outerlayer admin`."""

import click

from outerlayer.cli.admin import app, factory, key, repo, tracker
from outerlayer.cli.admin.server import open_runtime
from outerlayer.cli.output import json_option, say, show
from outerlayer.store.schema import REVISIONS
from outerlayer.work.login_links import create_login_link


@click.group()
def admin() -> None:
    """Manage factories, repositories, keys and trackers.

    These commands work on the server's database directly, so run them with the server's settings.
    """


@admin.command()
def migrate() -> None:
    """Bring the database to this release's schema."""
    with open_runtime(migrate=True):
        say(f"✓ the database is at revision {REVISIONS[-1]}")


@admin.command("login-link")
@json_option
def login_link(as_json: bool) -> None:
    """Print a link that signs you in to the pages as the operator. It works once, within an hour."""
    with open_runtime() as runtime:
        url = create_login_link(runtime)
    show(as_json, {"url": url}, url)


for command in (app.app, factory.factory, repo.repo, key.key, tracker.tracker):
    admin.add_command(command)
