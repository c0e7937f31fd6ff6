"""Changes which suggestions are hidden."""

import asyncio

from msgspec import Struct

from liverank.typeahead.rule_store import Change, sync_rules
from serving.backend import Backend
from serving.waiting import LEASE_S


class HiddenTexts(Struct):
    deleted: list[str]
    blocked: list[str]


async def change_rules(backend: Backend, changes: list[Change]) -> HiddenTexts:
    """Returns all rules, once every answer keeps to them."""
    async with backend.kafka.graph() as graph:
        rules = await sync_rules(graph, backend.reader.store, changes)
    await asyncio.sleep(LEASE_S)
    return HiddenTexts(rules.deleted, rules.blocked)
