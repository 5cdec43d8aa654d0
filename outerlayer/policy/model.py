"""A loaded policy."""

from dataclasses import dataclass, field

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

    def declaring(self, emit: str) -> Validator | None:
        return next((each for each in self.validators.values() if each.run and each.run.emit == emit), None)
