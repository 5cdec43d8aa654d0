"""What `shown` gives in the common cases, and the shortest way from failing to passing."""

FAILING = ("failure", "1 check needs attention")
PASSING = ("success", "Checks pass")
WAITING = ("in_progress", "Waiting for a required result")
UNDECLARED = ("neutral", "Not run through OuterLayer")


def record_pass(world, item, name="e2e"):
    world.ok(f"emit {name} --item {item} --result pass", "ci")
    world.settle()
