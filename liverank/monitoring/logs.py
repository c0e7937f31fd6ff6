"""Logs go to standard error, as one JSON object a line unless a person is reading them."""

import logging
import sys
import time
from typing import Any

from pythonjsonlogger.msgspec import MsgspecFormatter

from liverank.monitoring.settings import LogFormat, LogLevel

_PACKAGES = ("liverank", "stream", "batch", "serving")
_NAMES = {"asctime": "time", "levelname": "level", "name": "logger", "process": "pid", "exc_info": "traceback"}


def start_logging(role: str, graph: str, format: LogFormat | None, level: LogLevel) -> None:
    """Libraries stay at warnings or above: at `debug`, some would print what they send, credentials included."""
    handler = logging.StreamHandler(sys.__stderr__)
    handler.addFilter(_soften_retried)
    as_text = format == "text" or (format is None and handler.stream.isatty())
    handler.setFormatter(
        logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s") if as_text else _json(role, graph)
    )
    logging.basicConfig(level=logging.ERROR if level == "error" else logging.WARNING, handlers=[handler], force=True)
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(level.upper())
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught


def _soften_retried(record: logging.LogRecord) -> bool:
    """aiokafka logs as errors what it tries again, such as a new topic's having no leader yet."""
    is_retried = any(getattr(argument, "retriable", False) for argument in record.args or ())
    if is_retried and record.levelno == logging.ERROR and record.name.startswith("aiokafka"):
        record.levelno, record.levelname = logging.WARNING, "WARNING"
    return logging.getLogger(record.name).isEnabledFor(record.levelno)


def _json(role: str, graph: str) -> logging.Formatter:
    formatter = MsgspecFormatter(
        "%(asctime)s %(levelname)s %(name)s %(message)s %(process)d",
        rename_fields=_NAMES,
        static_fields={"role": role, "graph": graph},
    )
    formatter.converter = time.gmtime
    formatter.default_time_format, formatter.default_msec_format = "%Y-%m-%dT%H:%M:%S", "%s.%03dZ"
    return formatter


def _log_uncaught(*error: Any) -> None:
    logging.getLogger("liverank").critical("stopping: %s", error[1], exc_info=error)
