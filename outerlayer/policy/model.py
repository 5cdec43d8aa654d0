"""A loaded policy."""

from dataclasses import dataclass, field
from functools import cached_property

from outerlayer.policy.problems import Problem
from outerlayer.policy.settings import PolicySettings
from outerlayer.policy.source import Unreadable
from outerlayer.policy.validator import Validator
from outerlayer.policy.vocabulary import Level


@dataclass(frozen=True)
class Policy:
    settings: PolicySettings = field(default_factory=PolicySettings)
    validators: dict[str, Validator] = field(default_factory=dict)
    """The files that loaded, by id, in order of file name."""
    problems: tuple[Problem, ...] = ()
    voided: bool = False
    unreadable: Unreadable | None = None

    def level(self, validator: Validator) -> Level:
        if validator.kind == "signal":
            return validator.level
        return self.settings.validators.get(validator.id, validator.level)

    @property
    def checks(self) -> list[Validator]:
        """The validators that can make a row."""
        return [each for each in self.validators.values() if each.kind == "validation" and self.level(each) != "off"]

    @property
    def reads_paths(self) -> bool:
        return any(check.when and check.when.paths for check in self.checks)

    @property
    def enforced(self) -> bool:
        return self.settings.pull_requests == "all"

    @property
    def broken(self) -> bool:
        """Its own settings do not apply."""
        return self.voided or self.unreadable is not None

    @cached_property
    def check_names(self) -> frozenset[str]:
        """Of the checks of GitHub's own that it requires."""
        return frozenset(way.check for each in self.validators.values() for way in each.alternatives if way.check)

    def declaring(self, emit: str) -> Validator | None:
        return next((each for each in self.validators.values() if each.run and each.run.emit == emit), None)
