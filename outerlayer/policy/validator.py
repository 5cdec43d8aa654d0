"""The keys of a file in `.outerlayer/validators/`."""

import re
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator

from outerlayer.policy import shell
from outerlayer.policy.problems import invalid, shown
from outerlayer.policy.vocabulary import (
    LINE_RULE,
    NAME_RULE,
    RESERVED_EMIT_NAMES,
    RESERVED_IDS,
    ArtifactKind,
    Level,
    Line,
    Name,
    Section,
)

Detail: TypeAlias = Literal["commands", "edits", "tool-calls.commands", "tool-calls.edits"]
RepositoryName: TypeAlias = Annotated[str, StringConstraints(pattern=r"^[\w.-]+/[\w.-]+$", max_length=200)]
ShellLine: TypeAlias = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000, pattern=r"^[^\x00]*$")
]
_SHELL_RULE = "a shell line of at most 2,000 characters"


def _unreserved_id(name: str) -> str:
    if name in RESERVED_IDS:
        raise invalid(f"`{name}` is a reserved id. Choose another.")
    return name


def _unreserved_emit(name: str) -> str:
    if name in RESERVED_EMIT_NAMES:
        raise invalid(f"`{name}` is reserved for a subcommand of `outerlayer emit`. Choose another name.")
    return name


ValidatorId: TypeAlias = Annotated[Name, AfterValidator(_unreserved_id)]
EmitName: TypeAlias = Annotated[Name, AfterValidator(_unreserved_emit)]


class Filled(Section):
    """A section in which a key with nothing after it is a mistake, not an absent key."""

    @model_validator(mode="after")
    def _no_empty_values(self) -> Self:
        for name, field in type(self).model_fields.items():
            if name in self.model_fields_set and getattr(self, name) is None:
                key = field.alias or name
                raise invalid(f"`{key}` is empty. Remove it, or make it {field.description}.", key)
        return self


class When(Filled):
    paths: list[Line] | None = Field(
        None, min_length=1, max_length=20, description="a list of 1 to 20 globs of at most 200 characters"
    )
    repositories: list[RepositoryName] | None = Field(
        None, min_length=1, max_length=20, description="a list of 1 to 20 `owner/name` repositories"
    )
    issue_type: Line | None = Field(None, alias="issue.type", description="the name of one issue type")
    issue_labels: list[Line] | None = Field(
        None, alias="issue.labels", min_length=1, description="a list of one or more labels"
    )
    skip_authors: list[Line] | None = Field(
        None, min_length=1, max_length=20, description="a list of 1 to 20 logins, such as `dependabot[bot]` (ours)"
    )

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.model_fields_set:
            raise invalid("`when` is empty. Remove it to apply the check everywhere, or add a condition.")
        return self


class SessionRan(Section):
    command: ShellLine = Field(description=_SHELL_RULE)
    status: Literal["ok", "error"] = Field("ok", description="how the command must have ended")

    @field_validator("command")
    @classmethod
    def _names_a_command(cls, command: str) -> str:
        if not shell.wanted_commands(command):
            raise invalid(f"{shown(command)} runs no command. Name one, such as `pytest`.")
        return command


class ArtifactWanted(Filled):
    kind: ArtifactKind = Field(description="`screenshot`, `video`, `report`, `log` or `file`")
    criterion: Line | None = Field(None, alias="for", description="a criterion's id")


class Alternative(Filled):
    session_ran: SessionRan | None = Field(None, alias="session.ran", description="a mapping with `command`")
    emitted: EmitName | None = Field(None, description=f"an emit name: {NAME_RULE}")
    validator: ValidatorId | None = Field(None, description=f"a validator's id: {NAME_RULE}")
    artifact: ArtifactWanted | None = Field(None, description="a mapping with `kind`")
    check: Line | None = Field(None, description="the name of a GitHub check run or commit status (ours)")

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if not self.model_fields_set:
            raise invalid(
                "This requirement is empty. Name `session.ran`, `emitted`, `validator`, `artifact` or `check`."
            )
        if len(self.model_fields_set) > 1:
            raise invalid("A requirement has one key. List alternatives under `any`, or give each its own file.")
        return self


class Requirement(Alternative):
    any: list[Alternative] | None = Field(
        None, min_length=1, max_length=100, description="a list of 1 to 100 requirements, none of them `any`"
    )


class Judge(Section):
    brief: str = Field(min_length=1, max_length=300, description="a relative path of at most 300 characters")
    subjects: Literal["criteria", "none"] = Field("criteria", description="what the judge judges")

    @field_validator("brief")
    @classmethod
    def _stays_in_the_repository(cls, path: str) -> str:
        if re.match(r"[/\\~]|[A-Za-z]:", path) or ".." in re.split(r"[/\\]", path) or not path.isprintable():
            raise invalid(f"{shown(path)} is not a path inside the repository. Make it relative, with no `..`.")
        return path


class Run(Filled):
    where: Literal["ci", "host"] = Field(description="`ci` or `host`")
    emit: EmitName = Field(description=f"the result's name: {NAME_RULE}")
    command: ShellLine | None = Field(None, description=_SHELL_RULE)
    judge: Judge | None = Field(None, description="a mapping with `brief`")
    fresh: bool = Field(False, description="`true` or `false`: whether only the head commit's result counts (ours)")
    sources: list[Literal["ci", "person", "agent"]] | None = Field(
        None, alias="from", min_length=1, description="a list of `ci`, `person` or `agent` (ours)"
    )

    @model_validator(mode="after")
    def _runs_one_thing(self) -> Self:
        given = [key for key in ("command", "judge") if getattr(self, key)]
        if self.where == "ci" and given:
            raise invalid(f"A `where: ci` check takes no `{given[0]}`. Remove it, or use `where: host`.", given[0])
        if self.where == "host" and self.sources:
            raise invalid("Only a runner's result counts for a `where: host` check. Remove `from`.", "from")
        if self.where == "host" and len(given) != 1:
            raise invalid("A `where: host` check has either `command` or `judge`. Give exactly one.")
        return self


class Validator(Filled):
    model_config = ConfigDict(title="OuterLayer validator")

    id: ValidatorId = Field(description=NAME_RULE)
    kind: Literal["validation", "signal"] = Field("validation", description="a signal loads and never makes a row")
    row: Line | None = Field(None, description=LINE_RULE)
    name: Line | None = Field(None, description=LINE_RULE)
    level: Level = Field("warn", description="`warn` flags the verdict, `info` only shows, `off` hides")
    when: When | None = Field(None, description="a mapping of conditions, such as `paths`")
    needs: list[Detail] = Field([], description="a list of `commands` or `edits`")
    require: Requirement | None = Field(None, description="a mapping with one requirement, such as `emitted`")
    run: Run | None = Field(None, description="a mapping with `where` and `emit`")

    @model_validator(mode="before")
    @classmethod
    def _not_blank(cls, value: Any) -> Any:
        if value is None:
            raise invalid("This file is empty. Declare a check with `id`, `row` and `require` or `run`, or delete it.")
        return value

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.require and self.run:
            raise invalid("A validator has `require` or `run`, not both. Remove one.", "run")
        if self.kind == "signal":
            if not self.name:
                raise invalid(f"`name` is missing, and a signal needs it. Add it: {LINE_RULE}.")
        elif not self.row:
            raise invalid(f"`row` is missing. Add the sentence that reviewers will read: {LINE_RULE}.")
        elif not (self.require or self.run):
            raise invalid("This check asks for nothing. Add `require` or `run`.")
        return self

    @property
    def alternatives(self) -> list[Alternative]:
        """The ways to meet this validator; one is enough."""
        if self.run:
            return [Alternative.model_construct(emitted=self.run.emit)]
        return self.require.any or [self.require] if self.require else []

    @property
    def details(self) -> frozenset[str]:
        return frozenset(need.removeprefix("tool-calls.") for need in self.needs)
