"""The files that take longest go first, so that no process of pytest-xdist is left with one at the end."""

LONGEST_FIRST = (
    "system/",
    "faults/",
    "service/test_up",
    "crawler/test_service",
    "upkeep/test_churn",
    "service/test_speed_layer",
    "service/test_traffic",
    "security/test_service",
    "stack/test_servers",
    "operation/test_limits",
    "pipelines/",
    "end_to_end/",
    "upkeep/",
    "service/",
    "test_service",
    "operation/",
    "docs/",
    "cli/",
    "files/",
)


def place_of(item):
    path = item.nodeid.partition("::")[0]
    return next((place for place, part in enumerate(LONGEST_FIRST) if part in path), len(LONGEST_FIRST))
