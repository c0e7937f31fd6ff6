import pytest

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
