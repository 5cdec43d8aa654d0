"""Signing a person in. Their token is used once, to learn who they are, and is not kept."""

from urllib.parse import urlencode

from pydantic import ValidationError

from outerlayer.github.connection import Connection
from outerlayer.github.credentials import Credentials
from outerlayer.github.errors import Refused
from outerlayer.github.models import Reply, User


class _Grant(Reply):
    access_token: str


def authorize_url(credentials: Credentials, redirect_uri: str, state: str) -> str:
    query = urlencode({"client_id": credentials.client_id, "redirect_uri": redirect_uri, "state": state})
    return f"{credentials.web_url}/login/oauth/authorize?{query}"


def signed_in_user(connection: Connection, credentials: Credentials, code: str, redirect_uri: str) -> User | None:
    """None when GitHub does not accept the code."""
    fields = {"client_id": credentials.client_id, "client_secret": credentials.client_secret}
    try:
        answer = connection.send(
            "POST",
            f"{credentials.web_url}/login/oauth/access_token",
            None,
            body=fields | {"code": code, "redirect_uri": redirect_uri},
            headers={"Accept": "application/json"},
        )
        # GitHub's refusal is a 200 too, with no token in it.
        token = _Grant.model_validate_json(answer.content).access_token
        return User.model_validate_json(connection.send("GET", "/user", token).content)
    except (Refused, ValidationError):
        return None
