"""The error that the API answers with a 404."""

from liverank.errors import InputError


class MissingError(InputError):
    """The graph has no such page, generation or seed set, or does not keep what was asked for."""
