"""The OpenAPI description, generated from the routes and their models."""

import re
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

from apispec import APISpec
from flask import Response
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from webhook.api.routing import ROUTES, Route

_MODES: dict[str, Literal["validation", "serialization"]] = {"body": "validation", "return": "serialization"}
_BINARY: dict[str, Any] = {"application/octet-stream": {}}


class Error(BaseModel):
    code: str
    message: str


class Refusal(BaseModel):
    error: Error


@cache
def describe_api() -> dict[str, Any]:
    spec = APISpec("OuterLayer evidence", version("outerlayer-evidence"), "3.1.0", servers=[{"url": "/api/v1"}])
    spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    used = [(route.models.get(part), mode) for route in ROUTES for part, mode in _MODES.items()]
    models = [(model, mode) for model, mode in used if model and model is not Response]
    references, schemas = models_json_schema(
        [*dict.fromkeys(models), (Refusal, "serialization")], ref_template="#/components/schemas/{model}"
    )
    for name, schema in schemas["$defs"].items():
        spec.components.schema(name, schema)

    def content(model: Any, part: str) -> dict[str, Any]:
        return _BINARY if model is Response else {"application/json": {"schema": references[model, _MODES[part]]}}

    for route in ROUTES:
        operation: dict[str, Any] = {
            "operationId": route.name,
            "summary": route.handler.__doc__,
            "description": f"The caller must be allowed to {' or '.join(each.value for each in route.permissions)}.",
            "security": [{"key": []}],
            "parameters": _parameters(route),
            "responses": {
                "200": {"description": "Done.", "content": content(route.models["return"], "return")},
                "default": {"description": "Refused.", "content": content(Refusal, "return")},
            },
        }
        if "body" in route.models or route.upload:
            operation["requestBody"] = {"content": content(route.models.get("body", Response), "body")}
        spec.path(route.path, operations={route.method.lower(): operation})
    return spec.to_dict()


def _parameters(route: Route) -> list[dict[str, Any]]:
    parameters: list[dict[str, Any]] = [
        {"name": name, "in": "path", "schema": {"type": "integer" if route.models[name] is int else "string"}}
        for name in re.findall(r"\{(\w+)\}", route.path)
    ]
    query = route.models["query"].model_json_schema() if "query" in route.models else {"properties": {}}
    for name, schema in query["properties"].items():
        parameters.append(
            {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
        )
    session = {"description": "The calling agent session's id, percent-encoded.", "schema": {"type": "string"}}
    return [*parameters, {"name": "X-OuterLayer-Session", "in": "header", **session}]
