"""Workers on separate hosts with no shared disk, one of which is cut off and joined again.

The hosts are network namespaces. The servers, the API and the load are in one more, so no address is this machine's.
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.faults.nodes import Servers
from tests.faults.rig import ROOT, Rig
from tests.faults.timeouts import PATIENCE_S
from tests.support.cluster import eventually, liverank

HUB_ADDRESS = "10.77.0.1"
HOSTS = {"east": "10.77.0.2", "west": "10.77.0.3"}


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


@pytest.mark.timeout(900)
def test_a_host_is_cut_off_and_joined_again(tmp_path):
    liverank("compile")
    names = {name: f"liverank-{os.getpid()}-{name}" for name in ("hub", *HOSTS)}
    hub = names["hub"]
    with ExitStack() as removing:
        for namespace in names.values():
            ip(f"netns add {namespace}")
            removing.callback(ip, f"netns delete {namespace}")
            ip(f"-n {namespace} link set lo up")
        ip(f"-n {hub} link add switch up type bridge")
        ip(f"-n {hub} address add {HUB_ADDRESS}/24 dev switch")
        for host, address in HOSTS.items():
            ip(f"-n {hub} link add {host} up master switch type veth peer name eth0 netns {names[host]}")
            ip(f"-n {names[host]} address add {address}/24 dev eth0")
            ip(f"-n {names[host]} link set eth0 up")
        inside = [sys.executable, "-m", "tests.system.test_hosts", tmp_path, *(names[host] for host in HOSTS)]
        subprocess.run(["ip", "netns", "exec", hub, *inside], cwd=ROOT, check=True)


def on_host(namespace, folder):
    """Hides the servers' folder behind an empty one of the process's own, which is also its home."""
    own_disk = 'mount -t tmpfs disk "$0" && HOME="$0" TMPDIR="$0" exec "$@"'
    return ["ip", "netns", "exec", namespace, "unshare", "--mount", "sh", "-c", own_disk, str(folder)]


def run_in_hub(folder, east, west):
    with Servers(folder, host=HUB_ADDRESS) as servers, Rig(servers, stream=0, batch=0) as rig:
        workers = {
            host: {role: rig.add_worker(role, prefix=on_host(host, folder)) for role in ("stream", "batch")}
            for host in (east, west)
        }

        def await_work_on(*hosts):
            def holding():
                return all(rig.holders(role) == {workers[h][role].pid for h in hosts} for role in ("stream", "batch"))

            eventually(holding, PATIENCE_S, 0.5)
            rig.await_progress("live")
            rig.await_progress("batch")

        await_work_on(east, west)
        rig.ask_for_run()
        ip("link set west nomaster")  # packets vanish, and the host sees no change of its own link
        rig.faults["host cut off"] += 1
        await_work_on(east)
        ip("link set west master switch")
        await_work_on(east, west)
        print(rig.verify())


if __name__ == "__main__":
    run_in_hub(Path(sys.argv[1]), *sys.argv[2:])
