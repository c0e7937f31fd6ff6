"""Suggestions, which need only Redis, and the rules that hide some of them, which need Kafka."""

from typing import Annotated

from litestar import Response, delete, get, put
from litestar.openapi import ResponseSpec
from litestar.params import Parameter

from liverank.typeahead.keys import Kind
from liverank.typeahead.layout import MAX_LIMIT
from liverank.typeahead.rule_store import holding, lifting
from serving.routes.common import AnyRequest, backend_of
from serving.suggest.opensearch import DESCRIPTION_MEDIA_TYPE, description
from serving.suggest.replies import (
    DEFAULT_LIMIT,
    MAX_TYPED_LENGTH,
    Format,
    Question,
    outcome,
    reply_to,
    suggesters_of,
)
from serving.suggest.rules import HiddenTexts, change_rules
from serving.suggest.snapshot import Suggestions

Texts = Annotated[list[str], Parameter(description="Repeat it for more. Case and accents do not matter.")]
_RESULTS = r"^https?://[!-~]*\{searchTerms\}[!-~]*$"


@get(
    "/v1/suggest",
    summary="Completions of what has been typed",
    responses={200: ResponseSpec(Suggestions, generate_examples=False, description="Best first; typos come last.")},
)
async def suggest(
    request: AnyRequest,
    q: Annotated[str, Parameter(max_length=MAX_TYPED_LENGTH, description="A space at its end closes the last word.")],
    kind: Kind = "queries",
    limit: Annotated[int, Parameter(ge=1, le=MAX_LIMIT)] = DEFAULT_LIMIT,
    format: Format = "json",
) -> Response[bytes]:
    reply = await reply_to(Question(q, kind, limit, format), await suggesters_of(request.app)[kind].snapshot())
    status, headers, body = outcome(reply, request.scope["headers"])
    return Response(body, status_code=status, headers={name.decode(): value.decode() for name, value in headers})


@delete("/v1/suggest", summary="Stops suggesting exactly this text", status_code=200)
async def delete_suggestion(request: AnyRequest, text: Texts) -> HiddenTexts:
    return await change_rules(backend_of(request), holding("delete", text))


@put("/v1/suggest/blocked", summary="Stops suggesting anything that has these words")
async def block_words(request: AnyRequest, text: Texts) -> HiddenTexts:
    return await change_rules(backend_of(request), holding("block", text))


@get("/v1/suggest/rules", summary="What is deleted and what is blocked")
async def list_rules(request: AnyRequest) -> HiddenTexts:
    return await change_rules(backend_of(request), [])


@delete("/v1/suggest/rules", summary="Lifts a deletion or a block", status_code=200)
async def lift_rule(request: AnyRequest, text: Texts) -> HiddenTexts:
    return await change_rules(backend_of(request), lifting(text))


@get("/opensearch.xml", summary="Lets a browser use the suggestions", media_type=DESCRIPTION_MEDIA_TYPE)
async def opensearch(
    request: AnyRequest,
    kind: Kind = "queries",
    results: Annotated[
        str | None, Parameter(pattern=_RESULTS, max_length=2000, description="Your search page, with {searchTerms}.")
    ] = None,
) -> bytes:
    return description(str(request.base_url), kind, results)


HANDLERS = [suggest, delete_suggestion, block_words, list_rules, lift_rule, opensearch]
