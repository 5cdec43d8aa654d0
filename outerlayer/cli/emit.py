"""`outerlayer emit`."""

import mimetypes
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import click

from outerlayer.api_client import ApiClient
from outerlayer.cli.client import api_command, item_option, session_option
from outerlayer.cli.output import show
from outerlayer.policy.records import (
    MAX_LIST_BYTES,
    CheckItem,
    Criterion,
    RecordsError,
    read_check_items,
    read_criteria,
)
from outerlayer.policy.vocabulary import MAX_ARTIFACT_BYTES
from outerlayer.refusal import Refusal

# Not a valid emit name, so it takes none from the user.
ANY_NAME = "NAME"
_MORE_MEDIA_TYPES = {".log": "text/plain", ".md": "text/markdown", ".webp": "image/webp", ".mkv": "video/matroska"}


class Emit(click.Group):
    """A first word that is no subcommand is the name of a check."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_result = bool(args) and args[0] not in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, [ANY_NAME, *args] if is_result else args)


@click.group(cls=Emit)
def emit() -> None:
    """Record a result, criteria or an artifact on a work item.

    \b
    outerlayer emit e2e --item 7 --result pass --link https://ci.example.com/runs/42
    outerlayer emit criteria criteria.yaml --item 7
    """


@emit.command(ANY_NAME)
@click.argument("name", metavar="")
@item_option
@click.option("--result", type=click.Choice(["pass", "fail"], case_sensitive=False), required=True)
@click.option("--link", metavar="URL", help="The proof: an http or https address.")
@click.option("--body", help="A sentence on what was found.")
@click.option("--items", "items_file", type=click.File("rb"), help="Check items: a JSON or YAML list.")
@click.option("--commit", metavar="SHA", help="The commit that the result is for.")
@session_option
@api_command
def result(api: ApiClient, item: int, items_file: IO[bytes] | None, as_json: bool, **fields: str | None) -> None:
    """Record the result of the check with that emit name."""
    items = _read_list(read_check_items, items_file) if items_file else None
    # A CI variable that was never set arrives as an empty string.
    recorded = api.post(f"/work/{item}/results", items=items, **{key: value or None for key, value in fields.items()})
    show(as_json, recorded, f"✓ recorded {recorded['name']}: {recorded['result']} · item #{item}")


@emit.command()
@click.argument("file", type=click.File("rb"))
@item_option
@click.option("--drafted", is_flag=True, help="The build drafted these; the issue states none.")
@session_option
@api_command
def criteria(api: ApiClient, file: IO[bytes], item: int, drafted: bool, as_json: bool) -> None:
    """Record the item's acceptance criteria from a JSON or YAML list of {id, text, proof}."""
    recorded = api.call("PUT", f"/work/{item}/criteria", {"items": _read_list(read_criteria, file), "drafted": drafted})
    count = len(recorded["items"])
    show(as_json, recorded, f"✓ recorded {count} {'criterion' if count == 1 else 'criteria'} · item #{item}")


@emit.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@item_option
@click.option("--for", "criterion", metavar="CRITERION", help="The criterion that it proves.")
@click.option("--caption", help="What it shows.")
@session_option
@api_command
def artifact(api: ApiClient, file: Path, item: int, criterion: str | None, caption: str | None, as_json: bool) -> None:
    """Upload a file of up to 25 MB as proof, and print its id and link.

    An image is a screenshot; HTML, Markdown or PDF a report; .log or .txt a log.
    """
    with file.open("rb") as opened:
        content = opened.read(MAX_ARTIFACT_BYTES + 1)
    if len(content) > MAX_ARTIFACT_BYTES:
        raise Refusal("too_large", f"{file} is over the limit of {MAX_ARTIFACT_BYTES >> 20} MB. Make it smaller.")
    query = {"filename": file.name, "mediaType": _media_type(file), "criterion": criterion, "caption": caption}
    stored = api.call("POST", f"/work/{item}/artifacts", query=query, upload=content)
    show(as_json, stored, f"✓ recorded {stored['kind']} {stored['id']} · item #{item}", f"  {stored['link']}")


def _media_type(file: Path) -> str:
    # Python's own table and not this machine's, so that a file is of the same kind everywhere.
    table = mimetypes.MimeTypes().types_map[True] | _MORE_MEDIA_TYPES
    return table.get(file.suffix.lower(), "application/octet-stream").lower()


def _read_list(read: Callable[[bytes, str], Sequence[Criterion | CheckItem]], file: IO[bytes]) -> list[dict[str, Any]]:
    try:
        return [each.model_dump() for each in read(file.read(MAX_LIST_BYTES + 1), getattr(file, "name", "<stdin>"))]
    except RecordsError as error:
        raise Refusal("invalid_file", str(error)) from None
