import asyncio
from uuid import uuid4

import pytest

from liverank.settings import Service
from liverank.view.store import Store
from liverank_cli.stack.supervisor import Supervisor
from tests.security.servers import Certificates, RedisCluster


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="module")
def supervisor(tmp_path_factory):
    with Supervisor(tmp_path_factory.mktemp("logs")) as running:
        yield running


@pytest.fixture(scope="module")
def redis_cluster(tmp_path_factory, certificates, supervisor):
    cluster = RedisCluster(tmp_path_factory.mktemp("cluster"), certificates)
    supervisor.start(*cluster.children)
    cluster.form()
    return cluster


@pytest.fixture
def do():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def open_store(do):
    stores, graph = [], uuid4().hex

    def opened(url):
        stores.append(Store(Service("", url, graph)))
        return stores[-1]

    yield opened
    for store in stores:
        do(store.__aexit__())
