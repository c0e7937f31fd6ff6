"""Debian's nginx on loopback, with a configuration and a folder of its own."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from liverank_cli.stack.ports import free_port, is_listening

POSTGRES_DOCS = Path("/usr/share/doc/postgresql-doc-15/html")
PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")

_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
  include /etc/nginx/mime.types;
  access_log off;
  {temporary}
  server {{ listen 127.0.0.1:{port}; root {root}; }}
}}
"""


@contextmanager
def nginx(root):
    """Yields the site's origin."""
    assert root.is_dir(), f"{root} is missing: install its Debian package"
    port = free_port()
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "nginx.conf").write_text(_CONFIG.format(port=port, root=root, temporary=temporary))
        with subprocess.Popen(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as server:
            try:
                while not is_listening(port):
                    assert server.poll() is None, (Path(folder) / "error.log").read_text()
                    time.sleep(0.02)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()
