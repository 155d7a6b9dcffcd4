"""The OpenAPI document: FastAPI's own, with what the middleware and the shared helpers add to every route."""

import re
import textwrap
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from pydantic.json_schema import models_json_schema

from app.api import problems
from app.api.access import is_open
from app.api.schemas.common import Problem

DESCRIPTION = """
What a collection of dated texts is about, and when each theme rose and fell.

Upload a corpus, fit a model, then ask it for topics and curves. A name stands wherever an id goes.
A request that starts a job answers 202; add `wait=SECONDS` to have the answer when the job ends.
Errors are `application/problem+json`, and their `detail` gives the cause and the remedy.
"""
_EXAMPLE = re.compile(r"^ *curl .*", re.MULTILINE | re.DOTALL)
_SCHEMAS = "#/components/schemas/"
_PROBLEM = {problems.MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}


async def show_reference(_: Request) -> Response:
    """Swagger UI, with relative addresses, which hold under any prefix of a proxy."""
    return get_swagger_ui_html(
        title="nptot - Swagger UI",
        openapi_url="openapi.json",
        swagger_js_url="docs/assets/swagger-ui-bundle.js",
        swagger_css_url="docs/assets/swagger-ui.css",
        swagger_favicon_url="docs/assets/favicon.png",
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
    )


def complete_reference(app: FastAPI) -> None:
    """Building the document takes a while, so it is still left until someone asks for it."""
    build = app.openapi

    def completed() -> dict[str, Any]:
        return app.openapi_schema or _complete(build())

    app.openapi = completed  # type: ignore[method-assign]


def _as_code(example: re.Match[str]) -> str:
    return f"```sh\n{textwrap.dedent(example[0])}\n```"


def _drop_null(schema: dict[str, Any]) -> None:
    """A parameter is left out, never null."""
    if {"type": "null"} in schema.get("anyOf", ()):
        (choice,) = (each for each in schema.pop("anyOf") if each != {"type": "null"})
        schema |= choice


def _complete(document: dict[str, Any]) -> dict[str, Any]:
    components = document["components"]
    _, problem = models_json_schema([(Problem, "serialization")], ref_template=_SCHEMAS + "{model}")
    components["schemas"] |= problem["$defs"]
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    components["securitySchemes"] = {
        "key": {"type": "http", "scheme": "bearer", "description": "Needed if the service has keys."}
    }
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if not is_open(path):
                operation["security"] = [{"key": []}, {}]
            operation["description"] = _EXAMPLE.sub(_as_code, operation["description"])
            for parameter in operation.get("parameters", []):
                _drop_null(parameter["schema"])
            responses = operation["responses"]
            responses.pop("422", None)
            responses["4XX"] = {"description": "The request is at fault.", "content": _PROBLEM}
            responses["5XX"] = {"description": "The service is at fault.", "content": _PROBLEM}
            if any(parameter["name"] == "format" for parameter in operation.get("parameters", [])):
                responses["200"]["content"]["text/csv"] = {"schema": {"type": "string"}}
    return document
