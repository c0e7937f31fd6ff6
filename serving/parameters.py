"""Refuses a query parameter that the endpoint does not have, so that `windw=1h` cannot answer for all time."""

from typing import Any, Literal, get_args, get_origin, get_type_hints

from msgspec import Struct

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


def explained(request: AnyRequest, name: str, fault: str) -> str:
    """Adds the choices to msgspec's "Invalid enum value"."""
    kind: Any = None
    if fault.startswith("Invalid enum value"):
        parameters = request.route_handler.parsed_fn_signature.parameters
        for part in name.split(".") if name in parameters else ["data", *name.split(".")]:
            if isinstance(kind, type) and issubclass(kind, Struct):
                kind = get_type_hints(kind).get(part)
            elif part in parameters:
                kind = parameters[part].annotation
    choices = _choices(kind)
    return f"{name}: {fault[:200]}" + (f"; the choices are: {', '.join(choices)}" if choices else "")


def _choices(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return [str(value) for value in get_args(kind)]
    return [choice for part in get_args(kind) for choice in _choices(part)]
