from tests.support.world import shown


def test_the_check_follows_the_results(world):
    pull, item = world.pull_on_item(world.repository())
    assert shown(pull) == ("failure", "1 check needs attention")

    world.ok(f"emit e2e --item {item} --result pass", "ci")
    world.settle()

    assert shown(pull) == ("success", "Checks pass")
    assert ["Checks pass" in comment.body for comment in pull.comments] == [True]
