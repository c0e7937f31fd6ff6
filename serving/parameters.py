"""Refuses query parameters that would be misread, so that `windw=1h` cannot answer for all time."""

from string import punctuation
from typing import Any, Literal, get_args, get_origin, get_type_hints
from urllib.parse import quote_from_bytes, unquote_to_bytes

from msgspec import Struct

from liverank.errors import InputError
from serving.routes.common import AnyRequest

_REPLACEMENT = "\ufffd"  # what the framework makes of bytes that are not UTF-8


async def check_parameters(request: AnyRequest) -> None:
    """Names that start with `_` are left to clients, which use them to get past caches."""
    # curl sends `é` as it was typed, and the framework would read those bytes as Latin-1.
    if not (query := request.scope["query_string"]).isascii():
        query = request.scope["query_string"] = quote_from_bytes(query, punctuation).encode()
    parameters, given = request.route_handler.parsed_fn_signature.parameters, set()
    known = parameters.keys() - {"request", "data"}
    for name, value in request.query_params.multi_items():
        if name.startswith("_"):
            continue
        if name not in known:
            raise InputError(
                f"there is no parameter {name[:50]!r} here; there are: {', '.join(sorted(known)) or 'none'}"
            )
        if name in given and not parameters[name].is_non_string_sequence:
            raise InputError(f"`{name}` takes one value, and is given more than once")
        if _REPLACEMENT in value and _REPLACEMENT.encode() not in unquote_to_bytes(query):
            raise InputError(f"`{name}` must be in UTF-8, with any % of its own written as %25")
        given.add(name)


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
