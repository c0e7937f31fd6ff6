"""Refuses a query parameter that the endpoint does not have, so that `windw=1h` cannot answer for all time."""

from liverank.errors import InputError
from serving.routes.common import AnyRequest


async def refuse_unknown_parameters(request: AnyRequest) -> None:
    """Names that start with `_` are left to clients, which use them to get past caches."""
    known = request.route_handler.parsed_fn_signature.parameters.keys() - {"request", "data"}
    for name in request.query_params:
        if name not in known and not name.startswith("_"):
            raise InputError(
                f"there is no parameter {name[:50]!r} here; there are: {', '.join(sorted(known)) or 'none'}"
            )
