# After a host build, the runner has a fresh agent judge each criterion against the tests that cite it.
# An item that no runner has claimed gets no row from this file.
id: acceptance-criteria
row: The acceptance criteria were judged against their tests
level: warn
run:
  where: host
  emit: acceptance-criteria
  judge:
    brief: .outerlayer/judge/acceptance-criteria.md
    subjects: criteria
