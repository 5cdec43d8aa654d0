"""`outerlayer init`."""

from importlib.resources import files

import click

from outerlayer.cli.checkout import checkout_root
from outerlayer.cli.output import json_option, show
from outerlayer.policy.vocabulary import FOLDER
from outerlayer.refusal import Refusal

STARTER_FILES = ("policy.yaml", "validators/code-review.yaml", "validators/acceptance-criteria.yaml")


@click.command()
@click.option("--template", type=click.Choice(["default"]), default="default", help="The starter policy to write.")
@json_option
def init(template: str, as_json: bool) -> None:
    """Write a starter policy into this checkout. A file that exists is left as it is."""
    root = checkout_root()
    if root is None:
        raise Refusal("not_a_repository", "This folder is not in a git repository. Run `outerlayer init` in one.")
    outcomes = {}
    for name in STARTER_FILES:
        path = root / FOLDER / name
        outcomes[f"{FOLDER}/{name}"] = "kept" if path.exists() else "wrote"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files("outerlayer.cli").joinpath("templates", name).read_bytes())
    show(as_json, {"files": outcomes}, *(f"{outcome:5} {name}" for name, outcome in outcomes.items()))
