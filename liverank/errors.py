"""Errors whose message is written for the user. The type selects the reaction."""


class LiverankError(Exception):
    """A failure that the message alone explains, so it is shown without a traceback."""


class InputError(LiverankError, ValueError):
    """A file, event or setting is wrong. Trying again cannot help: refuse it."""


class UnavailableError(LiverankError):
    """Kafka, Redis or a view of the ranks is missing for now. Trying again may help."""


class TrimmedError(LiverankError):
    """Records were deleted before they could be read. Where newer ones replace them, read again."""


class LostError(LiverankError):
    """Kafka has lost part of a graph. Going on would give wrong ranks, so only an operator can help."""


class RefusedError(UnavailableError):
    """A server refused our login, or we its certificate. A process that is starting should stop."""
