import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from liverank.errors import LiverankError
from liverank_cli.stack import jars, kafka
from liverank_cli.stack.programs import ensure_programs
from liverank_cli.stack.servers import free_port, local_servers
from liverank_cli.stack.supervisor import Supervisor
from tests.stack.helpers import pid_of

INSTALL = """
import sys
from liverank_cli.stack.programs import ensure_programs
print(ensure_programs().redis_server, {"rattler", "jgo"} & set(sys.modules) or "offline", sep="\\n")
"""


@pytest.fixture(scope="module")
def installed():
    return ensure_programs()


@pytest.fixture
def cache(installed, tmp_path, monkeypatch):
    """A cache that holds only Kafka, and a PATH that holds only Java."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "java").symlink_to(installed.java)
    shutil.copytree(Path(installed.kafka_classpath.split(":")[0]).parent, tmp_path / "liverank" / "kafka")
    return tmp_path / "liverank"


@pytest.fixture
def redis_on_path(installed, tmp_path):
    (tmp_path / "redis-server").symlink_to(installed.redis_server)


def start_install():
    return subprocess.Popen([sys.executable, "-c", INSTALL], stdout=subprocess.PIPE, text=True)


def test_programs_on_path_are_used(cache, redis_on_path, tmp_path, capsys):
    programs = ensure_programs()
    assert (programs.java, programs.redis_server) == (tmp_path / "java", tmp_path / "redis-server")
    assert capsys.readouterr() == ("", "")


def test_two_at_once_install_once_over_an_old_redis_and_an_interrupted_install(cache, tmp_path):
    ours = cache / "redis-server" / "bin" / "redis-server"
    ours.parent.mkdir(parents=True)
    ours.write_text("half a program")
    (tmp_path / "redis-server").write_text("#!/bin/sh\necho Redis server v=6.2.14\n")
    (tmp_path / "redis-server").chmod(0o755)

    answers = [process.communicate()[0].splitlines() for process in [start_install(), start_install()]]

    assert sorted(answers) == [[str(ours), "offline"], [str(ours), "{'rattler'}"]]
    assert subprocess.check_output([ours, "--version"]).startswith(b"Redis server")


def test_only_a_missing_jar_is_fetched(cache, redis_on_path, capsys):
    jar = cache / "kafka" / "slf4j-simple-1.7.36.jar"
    content = jar.read_bytes()
    jar.unlink()
    assert str(jar) in ensure_programs().kafka_classpath.split(os.pathsep)
    assert jar.read_bytes() == content
    assert "1/1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"), [({"sha256": "0" * 64}, "expected SHA-256"), ({"version": "0.0.0"}, "Could not download")]
)
def test_a_wrong_or_absent_jar_is_not_installed(tmp_path, change, message):
    jar = next(jar for jar in jars.pinned() if jar.artifact == "slf4j-simple")
    with pytest.raises(LiverankError, match=message):
        jars.install([jar._replace(**change)], tmp_path, on_installed=lambda: None)
    assert list(tmp_path.iterdir()) == []


def test_the_second_start_maps_the_classes_that_the_first_left(cache, redis_on_path, tmp_path):
    def mapped_from_the_cache():
        with (
            Supervisor(tmp_path / "logs", grace_seconds=120) as supervisor,
            local_servers(tmp_path, free_port(), supervisor),
        ):
            maps = psutil.Process(pid_of(tmp_path / "logs", "kafka")).memory_maps()
            return [Path(each.path) for each in maps if Path(each.path).parent == cache / "kafka-classes"]

    archive = ensure_programs().kafka_classes
    (cache / "kafka-classes" / "of-another-java.jsa").touch()
    expected = [archive.path] if archive.is_possible else []
    assert (mapped_from_the_cache(), mapped_from_the_cache()) == ([], expected)
    assert list((cache / "kafka-classes").iterdir()) == expected or not archive.is_possible


def test_an_archive_that_another_stack_leaves_meanwhile_is_only_read(cache, redis_on_path, tmp_path, monkeypatch):
    programs = ensure_programs()

    def format_slowly(programs, folder, *_):
        folder.mkdir()
        programs.kafka_classes.path.touch()

    monkeypatch.setattr(kafka, "_format", format_slowly)
    command = " ".join(kafka.kafka_child(programs, tmp_path / "kafka", 1, 2, saves_classes=True).command)
    assert "SharedArchiveFile" in command and "ArchiveClassesAtExit" not in command


def test_classes_that_were_half_written_are_not_kept(cache, redis_on_path):
    archive = ensure_programs().kafka_classes
    archive.path.with_suffix(f".{os.getpid()}").write_bytes(bytes(4096))
    archive.keep_written()
    assert list((cache / "kafka-classes").iterdir()) == []


def test_an_unusable_cache_is_explained(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with pytest.raises(LiverankError, match="Cannot install into"):
        ensure_programs()
