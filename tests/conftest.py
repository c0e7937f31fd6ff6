"""Real Kafka and Redis for the whole session: the ones that the variables name, or else a local pair."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from liverank_cli.stack.servers import Addresses, free_port, local_servers
from liverank_cli.stack.supervisor import Supervisor
from tests.support import forked
from tests.support.cluster import Cluster, liverank
from tests.support.order import place_of

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Taken out of the environment, so that a test of the local stack cannot reach the developer's own graph.
GIVEN = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("LIVERANK_")}
# OpenBLAS's threads would spin at the start of each of some hundred processes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["given"] = GIVEN  # pytest-xdist starts its processes after the variables have been taken out


def pytest_configure(config):
    GIVEN.update(getattr(config, "workerinput", {}).get("given", {}))


def pytest_collection_modifyitems(items):
    items.sort(key=place_of)


def pytest_collection_finish():
    if not os.environ.get("COLD_STARTS"):
        forked.enable()


@pytest.fixture(scope="session")
def given():
    return GIVEN


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    liverank("compile")
    if "LIVERANK_KAFKA" in GIVEN:
        yield Addresses(GIVEN["LIVERANK_KAFKA"], GIVEN["LIVERANK_REDIS"])
        return
    data = tmp_path_factory.mktemp("servers")
    with Supervisor(data / "logs") as supervisor, local_servers(data, free_port(), supervisor) as addresses:
        yield addresses


@pytest.fixture
def new_cluster(servers, tmp_path_factory):
    """Call it with the flags that the graph is to be created with."""
    with ExitStack() as running:
        yield lambda *flags: running.enter_context(Cluster(servers, tmp_path_factory.mktemp("logs"), *flags))


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder
