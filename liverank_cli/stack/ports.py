"""Ports for the local servers."""

import errno
import os
import socket

from liverank.errors import InputError, LiverankError

LOOPBACK = "127.0.0.1"


def reserve(port: int, purpose: str, host: str = LOOPBACK) -> socket.socket:
    """Listen on `port`, or say why a server could not."""
    if not 0 < port < 65536:
        raise InputError(f"The port for {purpose} must be from 1 to 65535, not {port}.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise InputError(f"Cannot listen on {host} port {port} for {purpose}: {error.strerror}.") from error
        raise LiverankError(
            f"Cannot use port {port} for {purpose}: {os.strerror(error.errno)}. "
            "Stop the program that holds it, or choose another port."
        ) from error


def free_address(host: str, port: int, purpose: str) -> str:
    """The address of `host`, once its port is known to be free. Granian would share a port with another Granian."""
    with reserve(port, purpose, host) as listener:
        return str(listener.getsockname()[0])


def free_port() -> int:
    """A port that a server may take, and that for a minute the system offers to nobody who asks for any port.

    It is left in TIME_WAIT, which the side that closes a connection first enters. Servers bind with SO_REUSEADDR.
    """
    with socket.create_server((LOOPBACK, 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0
