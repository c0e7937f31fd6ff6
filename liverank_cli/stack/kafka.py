"""Apache Kafka as one KRaft process, both broker and controller, on loopback."""

import secrets
import shutil
import subprocess
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from liverank.errors import LiverankError
from liverank_cli.stack.ports import LOOPBACK, is_listening
from liverank_cli.stack.process import Child
from liverank_cli.stack.programs import Programs

CONFIG_FILE = "server.properties"

JVM_FLAGS = [
    # One broker mostly moves bytes, so a small heap, the simplest collector and the quick compiler serve it.
    "-Xms64m",
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "--enable-native-access=ALL-UNNAMED",  # the compression codecs
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
]

# docker-compose.yml gives its broker the same.
BROKER_SETTINGS = {
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "3000",  # so that a dead worker's partitions move soon
    "offsets.retention.minutes": str(10 * 365 * 24 * 60),  # a stack may lie stopped for longer than the default week
    "log.retention.check.interval.ms": "30000",
    "log.cleaner.dedupe.buffer.size": str(32 << 20),  # the default would take a quarter of the heap
}


def kafka_child(
    programs: Programs,
    folder: Path,
    port: int,
    controller_port: int,
    settings: Mapping[str, str] | None = None,
    cluster_id: str | None = None,
    saves_classes: bool = False,
) -> Child:
    """Prepare `folder`, and return the broker that runs in it. `settings` override those of a lone local broker."""
    config = _config(port, controller_port, settings or {})
    if not folder.exists():
        _format(programs, folder, config, cluster_id or secrets.token_hex(11))
    (folder / CONFIG_FILE).write_text(config)
    return Child(
        "kafka",
        [*_java(programs, saves_classes), "kafka.Kafka", CONFIG_FILE],
        {"CLASSPATH": programs.kafka_classpath},
        ready=partial(is_listening, port),  # the broker opens its port last
        directory=folder,
    )


def _java(programs: Programs, saves_classes: bool = False) -> list[str]:
    return [str(programs.java), *JVM_FLAGS, *programs.kafka_classes.flags(may_write=saves_classes)]


def _config(port: int, controller_port: int, overrides: Mapping[str, str]) -> str:
    settings = BROKER_SETTINGS | {
        "process.roles": "broker,controller",
        "node.id": "1",
        "controller.quorum.voters": f"1@{LOOPBACK}:{controller_port}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://{LOOPBACK}:{port},CONTROLLER://{LOOPBACK}:{controller_port}",
        "log.dirs": "records",  # relative, because this setting cannot hold a path with a comma
        "broker.heartbeat.interval.ms": "500",  # starting and stopping each wait for a heartbeat
    }
    return "".join(f"{name}={value}\n" for name, value in {**settings, **overrides}.items())


def _format(programs: Programs, folder: Path, config: str, cluster_id: str) -> None:
    """Create the storage beside `folder` and rename it, so that an interruption leaves nothing half made."""
    draft = folder.with_name(f"{folder.name}.new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    (draft / CONFIG_FILE).write_text(config)
    tool = [*_java(programs), "-cp", programs.kafka_classpath, "kafka.tools.StorageTool"]
    arguments = ["format", "--cluster-id", cluster_id, "--config", CONFIG_FILE]
    done = subprocess.run([*tool, *arguments], cwd=draft, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise LiverankError(f"Kafka could not create its storage in {folder}:\n{done.stdout}{done.stderr}")
    draft.rename(folder)
