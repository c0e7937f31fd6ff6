"""Sending events and asking for batch runs. These need Kafka."""

import asyncio

from litestar import Response, post
from litestar.exceptions import HTTPException
from litestar.openapi import ResponseSpec

from liverank import metrics
from serving.answers import Accepted, BatchRun
from serving.bodies import text_of
from serving.intake import check_events, send_events
from serving.routes.common import DEFAULT_WAIT_S, AnyRequest, Timeout, Wait, backend_of
from serving.stopping import unless_stopping
from serving.waiting import wait_for_events

# A web page cannot send these to another origin without the browser asking first, which this API never allows.
EVENT_MEDIA_TYPES = ("application/json", "application/x-ndjson", "application/jsonl")
_CHECKED_AT_ONCE_BYTES = 65_536


@post(
    "/v1/events",
    summary="Changes the graph",
    status_code=202,
    responses={200: ResponseSpec(Accepted, generate_examples=False, description="Ranks reflect the events.")},
)
async def events(request: AnyRequest, wait: Wait = False, timeout: Timeout = DEFAULT_WAIT_S) -> Response[Accepted]:
    if request.content_type[0] not in EVENT_MEDIA_TYPES:
        raise HTTPException(f"send events with a Content-Type of {' or '.join(EVENT_MEDIA_TYPES)}", status_code=415)
    backend, body = backend_of(request), await text_of(request)
    checked = check_events(body) if len(body) < _CHECKED_AT_ONCE_BYTES else await asyncio.to_thread(check_events, body)
    async with backend.kafka.graph() as graph:
        ends = await send_events(graph, checked)
    metrics.POSTED.inc(len(checked))
    applied = wait and bool(await unless_stopping(wait_for_events(backend.kafka, backend.reader, ends, timeout)))
    return Response(Accepted(len(checked), applied), status_code=200 if applied else 202)


@post(
    "/v1/batch/runs",
    summary="Asks for a batch run",
    status_code=202,
    responses={200: ResponseSpec(BatchRun, generate_examples=False, description="The run is published.")},
)
async def batch_runs(request: AnyRequest, wait: Wait = False, timeout: Timeout = DEFAULT_WAIT_S) -> Response[BatchRun]:
    if request.content_type[0] not in ("", "application/json"):
        raise HTTPException("this takes no form: send no body, and no Content-Type or that of JSON", status_code=415)
    backend = backend_of(request)
    # A wait that is cut short asks again, since it may not have got that far. Requests before a run share it.
    run = (await unless_stopping(backend.run_batch(timeout)) if wait else None) or await backend.run_batch(0)
    return Response(run, status_code=200 if run.state == "finished" else 202)


HANDLERS = [events, batch_runs]
