"""`outerlayer demo`."""

import click


@click.command()
def demo() -> None:
    """Watch a pull request go through the gate, against a local stand-in for GitHub."""
    # `outerlayer --help` loads this module, and must not pay for these.
    from webhook.demo import story
    from webhook.demo.stage import open_stage

    with open_stage() as stage:
        story.tell(stage)
