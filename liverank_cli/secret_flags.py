"""Takes secrets off the command line, which every user of the machine can read."""

import os
import re
import sys

import typer

from liverank.settings import PREFIX

_SECRET_ENDINGS = ("token", "password")
_URL_WITH_PASSWORD = re.compile(r"://.*(@|password=)")


def may_be_secret(flag: str) -> bool:
    return flag.startswith("--") and (flag.endswith(_SECRET_ENDINGS) or flag in ("--redis", "--archive"))


def variable_of(flag: str) -> str:
    return PREFIX + flag.removeprefix("--").partition("/")[0].upper().replace("-", "_")


def hide(value: str | None, context: typer.Context) -> str | None:
    """Becomes the same command, in the same process, with its secrets in their variables."""
    words, secrets = split_secrets(sys.orig_argv)
    if value in secrets.values() and not context.resilient_parsing:
        os.execve(sys.executable, words, os.environ | secrets)
    return value


def split_secrets(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    words, secrets, rest = [], {}, iter(arguments)
    for word in rest:
        flag, joined, value = word.partition("=")
        if word == "--":
            words += [word, *rest]
        elif not may_be_secret(flag):
            words.append(word)
        else:
            value = value if joined else next(rest, "")
            if (value and flag.endswith(_SECRET_ENDINGS)) or _URL_WITH_PASSWORD.search(value):
                secrets[variable_of(flag)] = value
            else:
                words += [flag, value]
    return words, secrets
