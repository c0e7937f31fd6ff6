import pytest

from tests.faults.nodes import Servers
from tests.support.cluster import liverank

collect_ignore = ["long"]  # runs only when named, as by `make test-faults`


@pytest.fixture(scope="module")
def own_servers(tmp_path_factory):
    liverank("compile")
    with Servers(tmp_path_factory.mktemp("faults")) as servers:
        yield servers
