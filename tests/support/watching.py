"""Reads a process's health, metrics and log, as an operator would."""

import json

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cluster import eventually


def log_of(cluster, process):
    return (cluster.logs / f"{cluster.processes.index(process)}.log").read_text()


def monitor_of(cluster, process):
    """A client for the address that the worker's log names."""

    def address():
        assert process.poll() is None, log_of(cluster, process)
        lines = log_of(cluster, process).splitlines()
        return next((json.loads(line)["url"] for line in lines if '"url"' in line), None)

    return httpx.Client(base_url=eventually(address), timeout=30, trust_env=False)


def metrics_of(client):
    """By name, followed by the labels' values if there are any."""
    answer = client.get("/metrics")
    assert answer.status_code == 200, answer.text
    samples = (sample for family in text_string_to_metric_families(answer.text) for sample in family.samples)
    return {" ".join([each.name.removeprefix("liverank_"), *each.labels.values()]): each.value for each in samples}
