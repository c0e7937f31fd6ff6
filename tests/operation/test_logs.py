import json
import subprocess
import sys

import pytest

LOGGING = """
import logging, sys
from aiokafka.errors import GroupAuthorizationFailedError, GroupCoordinatorNotAvailableError
from liverank.monitoring.logs import start_logging

start_logging("stream", "web", "json", sys.argv[1])
for error in (GroupCoordinatorNotAvailableError(), GroupAuthorizationFailedError()):
    logging.getLogger("aiokafka.consumer").error("failed: %s", error)
"""


@pytest.mark.parametrize(("least", "levels"), [("info", ["WARNING", "ERROR"]), ("error", ["ERROR"])])
def test_what_kafkas_client_tries_again_is_only_a_warning(least, levels):
    log = subprocess.run([sys.executable, "-c", LOGGING, least], capture_output=True, text=True, check=True).stderr
    assert [json.loads(line)["level"] for line in log.splitlines()] == levels
