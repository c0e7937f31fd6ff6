"""What every worker does first."""

from liverank import metrics
from liverank.monitoring.endpoint import start_endpoint
from liverank.monitoring.logs import start_logging
from liverank.monitoring.settings import Monitoring


def begin_worker(role: str, graph: str, settings: Monitoring) -> None:
    start_logging(role, graph, settings.log_format, settings.log_level)
    start_endpoint(settings, metrics.OF_WORKERS[role])
