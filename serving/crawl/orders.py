"""Starts, pauses, resumes and stops a crawl, and knows its plan."""

from weakref import WeakKeyDictionary

from liverank.crawler.journal import Journal
from liverank.crawler.plan import Change, Plan, Start
from liverank.crawler.policy import Request, State
from liverank.errors import InputError
from liverank.kafka.client import Kafka
from liverank.kafka.graphs import KafkaGraph

_plans = WeakKeyDictionary[Kafka, Plan]()  # so that each order is read once for a connection


async def read_plan(graph: KafkaGraph) -> Plan | None:
    """None if neither a worker nor an order has made the crawler's topics yet."""
    journal = Journal(graph)
    if graph.kafka not in _plans and not await journal.exists():
        return None
    return await journal.catch_up(_plans.setdefault(graph.kafka, Plan()))


async def start_crawl(graph: KafkaGraph, request: Request) -> Plan:
    journal = Journal(graph)
    await journal.create()
    await journal.give(Start(request))
    return await journal.catch_up(_plans.setdefault(graph.kafka, Plan()))


async def change_crawl(graph: KafkaGraph, state: State) -> Plan:
    plan = await read_plan(graph)
    if plan is None or plan.number < 0 or (plan.state == "stopped" and state != "stopped"):
        raise InputError("no crawl is under way: start one with `liverank crawl URL` or POST /v1/crawl")
    journal = Journal(graph)
    if state != plan.state:
        await journal.give(Change(state))
    return await journal.catch_up(plan)
