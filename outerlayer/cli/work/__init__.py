"""`outerlayer work`."""

import click

from outerlayer.cli.work import build, claims, listing, open_pr, pr, session, status, threads

work = click.Group(
    "work",
    help="Start, read and review work items.",
    commands=[
        build.build,
        build.remove,
        status.status,
        listing.list_items,
        session.link_session,
        threads.comment,
        threads.threads,
        pr.pr,
        open_pr.open_pr,
        claims.claim,
        claims.renew,
        claims.release,
        claims.stop,
        claims.logs,
    ],
)
