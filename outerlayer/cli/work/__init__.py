"""`outerlayer work`."""

import click

from outerlayer.cli.work import build, pr, session, status


@click.group()
def work() -> None:
    """Start, read and review work items."""


for command in (build.build, status.status, session.link_session, session.release, pr.pr):
    work.add_command(command)
