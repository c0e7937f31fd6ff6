"""Checks the shape of JSON text without building its values, which can take sixty times the memory of the text."""

import re
from codecs import BOM_UTF8

import numpy as np

from liverank.arrays import Bytes, Ints
from liverank.errors import InputError
from liverank.limits import MAX_NESTING

TOO_DEEP = f"values are nested more than {MAX_NESTING} deep"

_FREE_VALUES = 1000
_BYTES_PER_VALUE = 8  # the shortest event has 24, and counts as up to three
_FIRST_HALF, _SECOND_HALF = rb"\\u[dD][89abAB]..", rb"\\u[dD][c-fC-F].."
_find_lone_half = re.compile(rb"%b(?!%b)|%b(?<!%b.{6})" % (_FIRST_HALF, _SECOND_HALF, _SECOND_HALF, _FIRST_HALF)).search


def why_not_json(text: bytes, error: Exception) -> str:
    """The parser's words, except where they would mislead: it takes half of an emoji for the end of the text."""
    if text.startswith(BOM_UTF8) or b"\0" in text[:4]:
        return "JSON must be uncompressed UTF-8, with no byte order mark"
    if re.search("truncated|escape|surrogate", str(error)) and (half := _find_lone_half(text.replace(b"\\\\", b"  "))):
        return f"{half[0].decode('latin-1')} is half of a character, as when text is cut (byte {half.start()})"
    return str(error)


def check_nesting(meta: bytes) -> None:
    if meta.count(b"[") + meta.count(b"{") > MAX_NESTING:
        braces = meta.translate(bytes.maketrans(b"[]", b"{}"))
        if _depths(_marks(braces, b"{}")).max(initial=0) > MAX_NESTING:
            raise InputError(TOO_DEEP)


def check_density(text: bytes) -> None:
    """Refuses a text of so many small values that they cannot be events, before each is given an object of its own."""
    if len(text) > _FREE_VALUES:
        marks = _marks(text, bytes(range(ord(" ") + 1, 128)))
        if np.count_nonzero(_depths(marks) <= 0) > _FREE_VALUES + len(text) // _BYTES_PER_VALUE:
            raise InputError("most of it is not events, which are JSON objects with a `type`")


def _marks(text: bytes, wanted: bytes) -> Bytes:
    """Those of these bytes that stand outside strings. If the quote is among them, each string leaves one."""
    plain = text.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in text else text
    kept = np.frombuffer(plain.translate(None, bytes(set(range(256)) - set(wanted + b'"'))), np.uint8)
    outside: Bytes = kept[~np.logical_xor.accumulate(kept == ord('"'))]
    return outside


def _depths(marks: Bytes) -> Ints:
    steps = (marks == ord("{")).view(np.int8) - (marks == ord("}")).view(np.int8)
    depths: Ints = steps.astype(np.int32)
    np.cumsum(depths, out=depths)
    return depths
