def test_the_first_delivery_after_a_quiet_restart_of_postgresql_is_accepted(make_world, postgres):
    world = make_world(DATABASE_URL=postgres.new_database())
    repository = world.repository()
    postgres.restart()
    repository.open_pull({"app.py": "one"})
    assert [each.status_code for each in world.hub.deliveries if each.event == "pull_request"] == [202]
    assert {each.status_code for each in world.hub.deliveries} <= {200, 202}
