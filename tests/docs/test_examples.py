"""Runs the shell and Python examples of the README and the manual, in order, against one service.

The how-tos have a test of their own, which also compares what they print.
"""

import gzip
import re
import runpy
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

from liverank_cli.main import build_app
from tests.docs.pages import ROOT, blocks, shell_lines
from tests.support.cluster import PATIENCE_S, eventually

# `files` replaces the graph, so it comes late.
PAGES = ["../README", "commands", "doctor", "rest", "python", "sketches", "typeahead", "questions", "files", "upkeep"]
NOT_RUN = {
    r"make |python -m (venv|benchmarks)": "it installs",
    r"liverank up": "the test has its own service",
    r"liverank crawl https|liverank restore .* --kafka other": "it needs another machine",
    r"\$EDITOR": "it needs a person",
}
API = re.compile(r"(localhost|127\.0\.0\.1):8000")
SITE = "https://example.org"
VISIT = '192.0.2.{} - - [01/Jan/2027:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "Mozilla/5.0 (X11) Firefox/140.0"\n'
FILES = {
    "links.tsv.gz": "source\ttarget\nhome\ttea\n",
    "crawl.csv": f"source,target\n{SITE}/,{SITE}/a\n{SITE}/a,{SITE}/b\nhttps://www.example.org/,https://example.edu/\n",
    "access.log": VISIT.format(1),
    "access.log.1.gz": VISIT.format(2),
    "queries.tsv": "query\tcount\nnew york\t5\npage rank\t9\n",
    "domain-vertices.txt.gz": "0\torg.example\t1\n1\tedu.example\t1\n",
    "domain-edges.txt.gz": "0\t1\n",
}


@pytest.fixture
def api(new_cluster, tmp_path, monkeypatch):
    """The address of a service, in a folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    runpy.run_path(str(ROOT / "docs" / "how-to" / "examples.py"))
    Path("crawl").mkdir()
    Path("crawl.warc.gz").rename("crawl/crawl.warc.gz")
    cluster = new_cluster("--partitions", 1)
    cluster.start_workers(stream=1, batch=1)
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    run_line("liverank ingest crawl.csv --wait")
    cluster.run_batch()
    return f"127.0.0.1:{cluster.port}"


def run_line(line):
    """A plain liverank command runs in this process, which has done its imports."""
    if line.startswith("liverank ") and not re.search(r"[|>*]", line):
        words = shlex.split(line)[1:]
        invoke = partial(CliRunner().invoke, build_app(words[0]), words, catch_exceptions=False)
        if words[0] == "doctor":  # which takes a slow answer from Kafka for a fault
            eventually(lambda: invoke().exit_code == 0)
        else:
            assert (done := invoke()).exit_code == 0, f"{line}\n{done.output}"
    else:
        command = ["bash", "-euo", "pipefail", "-c", re.sub("^curl", "curl --fail-with-body --noproxy '*'", line)]
        shell = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
        assert shell.returncode == 0, f"{line}\n{shell.stdout}{shell.stderr}"


def test_the_examples_run(api):
    for page in PAGES:
        names, ran = {}, 0
        for language, text in blocks(ROOT / "docs" / f"{page}.md"):
            text = API.sub(api, text)
            if language == "python":
                exec(text, names)
                ran += 1
            for line in shell_lines(text) if language == "sh" else ():
                if not re.match("|".join(NOT_RUN), line):
                    assert re.match(rf"liverank |printf |curl '(http://)?{api}/", line), f"may this run here? {line}"
                    run_line(line)
                    ran += 1
        assert ran, page
