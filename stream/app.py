"""`faust -A stream.app worker` starts a stream worker from the `LIVERANK_*` variables."""

import faust

from liverank.errors import LiverankError
from liverank.logins import check_logins
from liverank.monitoring.process import begin_worker
from liverank.monitoring.settings import Monitoring
from liverank.settings import Settings
from stream.faust_app import StreamApp


class _Worker(faust.Worker):
    def _setup_logging(self) -> None:
        """The first thing that a worker does, and that Faust's other commands do not."""
        self.spinner = None  # it writes terminal codes among the log's lines
        try:
            begin_worker("stream", settings.service().graph, Monitoring.from_environment())
        except LiverankError as error:
            raise SystemExit(f"liverank: {error}") from None
        if self.logfile:
            super()._setup_logging()


try:
    settings = Settings.from_environment()
    check_logins(settings.service())
    app = StreamApp(settings)
    app.conf.Worker = _Worker  # type: ignore[assignment]
except LiverankError as error:
    raise SystemExit(f"liverank: {error}") from None
