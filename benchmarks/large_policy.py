"""Loading and judging 20 validators of 20 globs over 3,000 files, with nothing cached."""

import sys

import re2

from benchmarks.measure import paired_medians, report
from outerlayer import clock
from outerlayer.policy import globs
from outerlayer.policy.load import load_policy
from outerlayer.policy.source import PolicyFiles
from outerlayer.verdict.facts import Change, Facts
from outerlayer.verdict.judge import judge

SHAPES = ("services/area-{}/**", "**/migrations-{}/*.sql", "packages/*/src/**/*.{}.ts", "docs/guide-{}/page-?.md")
# Only the last file matches, so every glob is tried on every file.
PATHS = (
    *(f"packages/part-{n % 40}/src/feature-{n % 97}/module_{n}.ts" for n in range(2999)),
    "services/area-0x0/main.py",
)


def validator(number):
    paths = "".join(f"    - '{SHAPES[n % len(SHAPES)].format(f'{number}x{n}')}'\n" for n in range(20))
    text = f"id: check-{number}\nrow: Check {number}\nrun: {{where: ci, emit: c{number}}}\nwhen:\n  paths:\n{paths}"
    return f"check-{number}.yaml", text.encode()


FILES = PolicyFiles(b"criteria: {missing: off}", tuple(map(validator, range(20))))


def load_and_judge():
    load_policy.cache_clear()
    globs._compile.cache_clear()
    re2.purge()
    verdict = judge(load_policy(FILES), [Change("acme/app", 1, "a" * 40, PATHS)], Facts(1, clock.now()))
    assert ([row.id for row in verdict.rows], len(verdict.skipped)) == (["check-0"], 19), verdict.rows


def main():
    (taken,) = paired_medians(load_and_judge)
    return report("20 validators of 20 globs over 3,000 files", taken * 1000, "ms", at_most=50)


if __name__ == "__main__":
    sys.exit(not main())
