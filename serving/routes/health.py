"""How the service is doing."""

from litestar import Response, get
from msgspec.structs import replace

from serving.answers import Health, Status
from serving.routes.common import AnyRequest, backend_of
from serving.status import read_status
from serving.vitals import read_metrics


@get("/v1/status", summary="The graph, the workers and the batch run")
async def status(request: AnyRequest) -> Status:
    backend = backend_of(request)
    return replace(await read_status(backend.kafka, backend.reader), layer_off=backend.layer_off)


@get("/healthz", summary="Whether this process is alive")
async def healthz() -> Health:
    return Health("alive")


@get("/readyz", summary="Whether ranks can be read; if not, a 503 that says why")
async def readyz(request: AnyRequest) -> Health:
    await backend_of(request).reader.view()
    return Health("ready")


@get("/metrics", summary="The service's figures, for Prometheus", media_type="text/plain")
async def get_metrics(request: AnyRequest) -> Response[bytes]:
    return Response(await read_metrics(backend_of(request)), media_type="text/plain; version=0.0.4")


HANDLERS = [status, healthz, readyz, get_metrics]
