from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from tests.support.builds import requested_item


def test_fifty_racing_runners_leave_one_holder(make_world, database_url):
    world = make_world(DATABASE_URL=database_url)
    item = requested_item(world, world.repository())
    keys, start = [world.key(f"runner-{number}") for number in range(50)], Barrier(50)

    def claim(key):
        # In this process, so that all 50 reach the database however few threads the server has.
        client, headers = world.app.test_client(), {"Authorization": f"Bearer {key}"}
        start.wait(30)
        return client.post(f"/api/v1/work/{item}/claim", json={"kind": "implement"}, headers=headers).json

    with ThreadPoolExecutor(50) as pool:
        answers = list(pool.map(claim, keys))
    assert Counter(each.get("error", {}).get("code") for each in answers) == {None: 1, "work_item_claimed": 49}
    holders = [each["holder"] for each in world.ok(f"work status --item {item}")["claims"]]
    assert holders == [each["holder"] for each in answers if "holder" in each]
