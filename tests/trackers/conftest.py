import pytest
import responses

from tests.trackers.fakes import FakeJira, FakeLinear


@pytest.fixture
def mock(world):
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        mock.add_passthru(f"{world.url}/")
        mock.add_passthru(f"{world.hub.url}/")
        yield mock


@pytest.fixture
def linear(world, mock):
    return FakeLinear(world, mock)


@pytest.fixture
def jira(world, mock):
    return FakeJira(world, mock)


@pytest.fixture(params=["linear", "jira"])
def tracker(request):
    return request.getfixturevalue(request.param)
