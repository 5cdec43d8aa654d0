"""`outerlayer admin`."""

import click

from outerlayer.cli.admin import app, factory, key, repo, tracker
from outerlayer.cli.admin.server import open_runtime
from outerlayer.cli.output import say
from outerlayer.store.schema import REVISIONS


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


for command in (app.app, factory.factory, repo.repo, key.key, tracker.tracker):
    admin.add_command(command)
