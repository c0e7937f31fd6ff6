"""Keeps a run that was cut before Redis lost its keys from filling the gap with ranks older than those last served.

The starter leaves a mark in Redis and then takes the cut. The run's view is used only if that mark is still there.
"""

from uuid import uuid4

from liverank.view.store import Store


async def leave_mark(store: Store) -> str:
    """The same until Redis is emptied or restarted."""
    _, stored = await store.call([("SET", _key(store), uuid4().hex, "NX"), ("GET", _key(store))])
    return _mark(store, stored)


async def read_mark(store: Store) -> str:
    return _mark(store, await store.get(_key(store)))


def _mark(store: Store, stored: bytes | None) -> str:
    return f"{store.instance} {stored.decode() if stored else uuid4().hex}"


def _key(store: Store) -> str:
    return store.keys.prefix + "mark"
