"""The names and value types that policy files, the API and the engine share."""

from typing import Annotated, Literal, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, StringConstraints

FOLDER = ".outerlayer"
POLICY_PATH = f"{FOLDER}/policy.yaml"
VALIDATORS_PATH = f"{FOLDER}/validators"
MAX_FILE_BYTES = 256 * 1024
MAX_VALIDATORS = 20
MAX_ARTIFACT_BYTES = 25 * 1024 * 1024

Level: TypeAlias = Literal["warn", "info", "off"]
ArtifactKind: TypeAlias = Literal["screenshot", "video", "report", "log", "file"]
ARTIFACT_KINDS: tuple[ArtifactKind, ...] = get_args(ArtifactKind)

NAME_PATTERN = r"^[a-z][a-z0-9._-]{0,63}$"
NAME_RULE = "a lowercase letter, then at most 63 lowercase letters, digits, dots, dashes or underscores"
Name: TypeAlias = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Line: TypeAlias = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00\r\n\x85\u2028\u2029]*$"),
]
LINE_RULE = "one line of at most 200 characters"

RESERVED_IDS = frozenset({"commits-from-sessions", "red-then-green", "no-test-tampering", "tests-after-last-edit"})
RESERVED_EMIT_NAMES = frozenset({"artifact", "criteria", "finding", "findings"})
# Policy files in the wild level these two, which were once built in.
RETIRED_IDS = frozenset({"code-review-ran", "acceptance-criteria"})


def is_policy_path(path: str) -> bool:
    return path.partition("/")[0] == FOLDER


class Section(BaseModel):
    """A mapping in a user's file. Each field's description completes the sentence "It must be ..."."""

    model_config = ConfigDict(extra="forbid", frozen=True)
