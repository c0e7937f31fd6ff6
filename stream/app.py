"""`faust -A stream.app worker` starts a stream worker from the `LIVERANK_*` variables."""

from liverank.errors import LiverankError
from liverank.settings import Settings
from stream.faust_app import StreamApp

try:
    app = StreamApp(Settings.from_environment())
except LiverankError as error:
    raise SystemExit(f"liverank: {error}") from None
