"""Reads a request's body."""

from codecs import BOM_UTF8
from typing import TypeVar

import msgspec
from litestar.exceptions import HTTPException, InternalServerException

from liverank.errors import InputError
from liverank.json_shape import why_not_json
from serving.routes.common import AnyRequest

Body = TypeVar("Body")


async def text_of(request: AnyRequest) -> bytes:
    """Without the mark that Windows programs put at the start of a file."""
    if request.headers.get("content-encoding", "").lower() not in ("", "identity"):
        raise HTTPException("send the body uncompressed, with no Content-Encoding", status_code=415)
    try:
        return (await request.body()).removeprefix(BOM_UTF8)
    except InternalServerException:  # the framework's word for a client that has gone
        raise InputError("the connection ended before the body did, so none of it was taken") from None


async def body_of(request: AnyRequest, kind: type[Body], shape: str) -> Body:
    text = await text_of(request)
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"the body must be {shape}: {why_not_json(text, error)}") from None
