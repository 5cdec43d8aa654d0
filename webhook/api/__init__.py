"""The HTTP API under /api/v1."""

from flask import Blueprint

from webhook.api import evidence, items, pulls, sessions  # noqa: F401  (importing one adds its routes)
from webhook.api.routing import ROUTES, view_of


def api_blueprint() -> Blueprint:
    blueprint = Blueprint("api", __name__, url_prefix="/api/v1")
    for route in ROUTES:
        blueprint.add_url_rule(route.rule, route.name, view_of(route), methods=[route.method])
    return blueprint
