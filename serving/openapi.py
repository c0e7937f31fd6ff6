"""The OpenAPI document: what Litestar derives, with the bodies and errors that the handlers deal with themselves."""

from typing import Any

import msgspec
from litestar import get

from liverank.events import Event
from serving.answers import Problem
from serving.problems import MEDIA_TYPE
from serving.routes.common import AnyRequest
from serving.routes.questions import SeedList, TriedLinks
from serving.routes.ranks import EXPORT_MEDIA_TYPES, Pages
from serving.routes.writes import EVENT_MEDIA_TYPES
from serving.suggest.replies import OPENSEARCH_MEDIA_TYPE


@get("/openapi.json", include_in_schema=False, cache=True, cache_key_builder=lambda _: "openapi")
async def openapi(request: AnyRequest) -> dict[str, Any]:
    document: dict[str, Any] = request.app.openapi_schema.to_schema()
    kinds = [Event | list[Event], Pages, TriedLinks, SeedList, Problem]
    schemas, parts = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    events, pages, tried, seeds, problem = schemas
    document["components"]["schemas"] |= parts
    paths = document["paths"]
    paths["/v1/events"]["post"]["requestBody"] = _body(events, *EVENT_MEDIA_TYPES)
    paths["/v1/rank"]["post"]["requestBody"] = _body(pages, "application/json")
    paths["/v1/what-if"]["post"]["requestBody"] = _body(tried, "application/json")
    paths["/v1/seeds/{name}"]["put"]["requestBody"] = _body(seeds, "application/json")
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}, {}]  # on loopback there may be none
    for operation in (operation for path in paths.values() for operation in path.values()):
        successes = {status: answer for status, answer in operation["responses"].items() if status.startswith("2")}
        failure = {"description": "A problem document.", "content": {MEDIA_TYPE: {"schema": problem}}}
        operation["responses"] = successes | {"4XX": failure, "5XX": failure}
    _add_other_answers(paths)
    return document


def _add_other_answers(paths: dict[str, Any]) -> None:
    export, suggest, visitors = (paths[f"/v1/{name}"]["get"]["responses"] for name in ("export", "suggest", "visitors"))
    export["200"]["content"][EXPORT_MEDIA_TYPES["parquet"]] = {}
    suggest["200"]["content"][OPENSEARCH_MEDIA_TYPE] = {"schema": {"type": "array"}}
    suggest["304"] = {"description": "The answer still has the ETag in `If-None-Match`."}
    either = visitors["200"]["content"]["application/json"]["schema"]
    either["anyOf"] = either.pop("oneOf")[::-1]  # an answer with groups fits both, and clients take the first that fits


def _body(schema: dict[str, Any], *media_types: str) -> dict[str, Any]:
    return {"required": True, "content": {media_type: {"schema": schema} for media_type in media_types}}
