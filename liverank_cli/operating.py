"""The options of the processes that a cluster runs."""

from typing import Annotated

from liverank.monitoring.settings import FIRST_PORT, STALL_S, LogFormat, LogLevel, Monitoring
from liverank.settings import Settings
from liverank_cli.options import option

Token = Annotated[str | None, option("token", "What requests must bring. Needed off loopback.")]
ReadToken = Annotated[str | None, option("read-token", "A second token, which cannot write and sees no visitors.")]


def _logs(
    log_format: Annotated[
        LogFormat | None, option("log-format", "Of the log on standard error.", show_default="text on a terminal")
    ] = None,
    log_level: Annotated[LogLevel, option("log-level", "The least that is logged.")] = "info",
) -> Monitoring:
    return Monitoring(log_format=log_format, log_level=log_level)


Logs = Annotated[Monitoring, _logs]


def _monitoring(
    logs: Logs,
    monitor_host: Annotated[str, option("monitor-host", "The address of /healthz, /readyz, /metrics.")] = "127.0.0.1",
    monitor_port: Annotated[
        int | None, option("monitor-port", "Their port.", show_default=f"the first free from {FIRST_PORT}")
    ] = None,
    stall_timeout: Annotated[
        float, option("stall-timeout", "Seconds that a loop may stand still before /healthz fails.")
    ] = STALL_S,
) -> Monitoring:
    return Monitoring(monitor_host, monitor_port, stall_timeout, logs.log_format, logs.log_level)


Watched = Annotated[Monitoring, _monitoring]


def begin(role: str, settings: Settings, monitoring: Monitoring) -> None:
    """Call it before the worker's own slow imports, so that it is alive, and can be stopped, while they run."""
    from liverank.draining import exit_on_sigterm
    from liverank.monitoring.process import begin_worker

    exit_on_sigterm()
    begin_worker(role, settings.service().graph, monitoring)
    from liverank.logins import check_logins

    check_logins(settings.service())
