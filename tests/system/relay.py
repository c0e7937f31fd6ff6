"""A way to a server that a test can cut, while the server goes on for everyone else."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


@contextmanager
def relay(host, port):
    """Has a `port`, and `is_cut` to set."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((host, port)) as far:
                other = {self.request: far, far: self.request}
                while (ready := select.select(other, [], [])[0][0]) and not server.is_cut:
                    if not (data := ready.recv(2**16)):
                        return
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.is_cut, server.port = True, False, server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
