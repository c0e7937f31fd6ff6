"""Ports for the local servers."""

import os
import socket

from liverank.errors import InputError, LiverankError

LOOPBACK = "127.0.0.1"


def reserve(port: int, purpose: str) -> socket.socket:
    """Listen on `port` of the loopback address, or say why a server could not."""
    if not 0 < port < 65536:
        raise InputError(f"The port for {purpose} must be from 1 to 65535, not {port}.")
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise LiverankError(
            f"Cannot use port {port} for {purpose}: {os.strerror(error.errno or 0)}. "
            "Stop the program that holds it, or choose another port."
        ) from error


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0
