"""All that the manual names exists, and it names every command."""

import json
import re

import pytest
from typer.main import get_command

from liverank.events import parse_event
from liverank_cli.main import build_app
from tests.docs.pages import PAGES, ROOT, blocks, prose, shell_lines

# They are read elsewhere than on the command line.
OTHER_VARIABLES = {"LIVERANK_URL", "LIVERANK_KAFKA_", "LIVERANK_"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands_under(command, name=""):
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands_under(inner, f"{name} {word}".strip())


COMMANDS = dict(commands_under(get_command(build_app())))
FLAGS = {
    name: {"--help", *(flag for each in command.params for flag in each.opts + each.secondary_opts)}
    for name, command in COMMANDS.items()
}
FLAGS["crawl"] = FLAGS["crawl start"]
BENCHMARK_FLAGS = {
    flag for path in ROOT.glob("benchmarks/*.py") for flag in re.findall(r'"(--[a-z-]+)"', path.read_text())
}


def code_spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_links_lead_somewhere(page):
    broken = [
        (path, anchor) for path, anchor in links(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(ROOT / "README.md")}


@each_page
def test_commands_have_the_flags_that_they_are_shown_with(page):
    lines = [line for language, text in blocks(page) if language == "sh" for line in shell_lines(text)]
    for line in lines + code_spans(page):
        for words in map(str.split, re.findall(r"(?:^|\| |api )liverank ((?!COMMAND)[^|]+)", line)):
            name = next((name for name in (" ".join(words[:2]), words[0]) if name in COMMANDS), "")
            assert name or words[0].startswith("--"), line
            assert {word for word in words if re.fullmatch(r"--[a-z-]+", word)} <= FLAGS[name], line


@each_page
def test_flags_and_variables_exist(page):
    flags = {flag for span in code_spans(page) if span.startswith("--") for flag in re.findall(r"--[\w…-]+", span)}
    assert {flag for flag in flags if "…" not in flag} <= BENCHMARK_FLAGS.union(*FLAGS.values())
    variables = {each.envvar for command in COMMANDS.values() for each in command.params}
    assert set(re.findall(r"LIVERANK_\w*", page.read_text())) <= variables | OTHER_VARIABLES


def test_every_command_is_listed():
    spans = [span.removeprefix("liverank ") + " " for span in code_spans(ROOT / "docs" / "commands.md")]
    assert [name for name in COMMANDS if name and not any(span.startswith(f"{name} ") for span in spans)] == []


def test_the_events_that_are_shown_are_valid():
    (shown,) = [text for language, text in blocks(ROOT / "docs" / "events.md") if language == "json"]
    kinds = {type(parse_event(line.encode())).__name__.lower() for line in shown.splitlines()}
    assert kinds == {json.loads(line)["type"] for line in shown.splitlines()}
