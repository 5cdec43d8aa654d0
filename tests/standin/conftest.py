import time
from contextlib import ExitStack

import httpx
import jwt
import pytest
from werkzeug import Request, Response

from outerlayer.standin import StandIn
from outerlayer.standin.app import signing_key
from outerlayer.standin.server import Server


@pytest.fixture
def hub():
    with StandIn() as hub:
        yield hub


@pytest.fixture
def installation(hub):
    return hub.install("acme")


@pytest.fixture
def repo(installation):
    return installation.create_repository("app", files={"README.md": "hello\n", "src/app.py": "print()\n"})


@pytest.fixture
def pull(repo):
    return repo.open_pull({"src/new.py": "new\n"})


@pytest.fixture
def client(hub):
    """Makes clients that carry a credential."""
    with ExitStack() as stack:

        def make(secret=None, path=""):
            headers = {"Authorization": f"Bearer {secret}"} if secret else {}
            # Nothing here uses TLS, and loading the certificates would take longer than a test.
            made = httpx.Client(base_url=hub.api_url + path, headers=headers, trust_env=False, verify=False)
            return stack.enter_context(made)

        yield make


@pytest.fixture
def app_jwt(hub):
    def sign(key="app", **claims):
        now = int(time.time())
        return jwt.encode(
            {"iss": str(hub.app.id), "iat": now - 60, "exp": now + 540} | claims, signing_key(key), "RS256"
        )

    return sign


@pytest.fixture
def as_app(client, app_jwt):
    return client(app_jwt())


@pytest.fixture
def mint(as_app, installation):
    return lambda **narrowing: as_app.post(f"/app/installations/{installation.id}/access_tokens", json=narrowing)


@pytest.fixture
def api(client, mint, repo):
    """A client for the repository's routes, with all that the installation grants."""
    return client(mint().json()["token"], "/repos/acme/app")


@pytest.fixture
def received(hub):
    """The requests that reach the App's webhook."""
    requests = []

    @Request.application
    def receive(request):
        request.get_data()
        requests.append(request)
        return Response(status=202)

    server = Server(receive)
    hub.app.webhook_url = server.url
    yield requests
    server.stop()
