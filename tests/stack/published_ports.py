"""Checks from the host that the Compose stack answers on localhost. The host needs only the standard library."""

import socket
import struct
from http.client import HTTPConnection

METADATA_API, METADATA_VERSION = 3, 4


def advertised_broker(host: str, port: int) -> tuple[str, int]:
    """Where the broker sends a client next. An open port alone does not show that a producer could use it."""
    correlation_id, no_client_id, no_topics = 1, -1, 0
    request = struct.pack(">hhihi?", METADATA_API, METADATA_VERSION, correlation_id, no_client_id, no_topics, False)
    with socket.create_connection((host, port), timeout=10) as connection, connection.makefile("rb") as answer:
        connection.sendall(struct.pack(">i", len(request)) + request)
        _size, _correlation_id, _throttle, _brokers, _node, name_bytes = struct.unpack(">5ih", answer.read(22))
        name, port = struct.unpack(f">{name_bytes}si", answer.read(name_bytes + 4))
    return name.decode(), port


def readiness_status(host: str, port: int) -> int:
    connection = HTTPConnection(host, port, timeout=10)
    connection.request("GET", "/readyz")
    return connection.getresponse().status


if __name__ == "__main__":
    assert (broker := advertised_broker("localhost", 9092)) == ("127.0.0.1", 9092), broker
    assert (status := readiness_status("localhost", 8000)) == 200, status
    print("Kafka answers at localhost:9092, and the API at localhost:8000.")
