"""The dashboard's files. They hold no data: the page asks the API for it, as any other client would."""

from litestar import get
from litestar.exceptions import NotFoundException
from litestar.response import File

from serving.access import DASHBOARD_FILES
from serving.routes.common import AnyRequest

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",  # so that an upgrade never mixes old modules with new ones
}


async def _take_any_parameters(request: AnyRequest) -> None:
    """Chat and mail programs add their own to a link."""


@get(["/", "/dashboard/{name:str}"], include_in_schema=False, before_request=_take_any_parameters)
async def dashboard(request: AnyRequest) -> File:
    name = request.path_params.get("name", "index.html")
    if name not in DASHBOARD_FILES:
        raise NotFoundException
    return File(DASHBOARD_FILES[name], filename=name, content_disposition_type="inline", headers=_HEADERS)


HANDLERS = [dashboard]
