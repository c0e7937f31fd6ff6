"""Takes secrets off the command line, which every user of the machine can read."""

import os
import re
import sys
from typing import Any

import typer

_SECRET_ENDINGS = ("token", "password")
_URL_WITH_PASSWORD = re.compile(r"://.*(@|password=)")
_variables: dict[str, str] = {}  # by flag


def may_be_secret(flag: str, variable: str) -> dict[str, Any]:
    """What the declaration of an option needs for that."""
    if not flag.endswith(_SECRET_ENDINGS) and flag not in ("--redis", "--archive"):
        return {}
    _variables[flag] = variable
    return {"callback": _hide}


def _hide(value: str | None, context: typer.Context) -> str | None:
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
        elif flag not in _variables:
            words.append(word)
        else:
            value = value if joined else next(rest, "")
            if (value and flag.endswith(_SECRET_ENDINGS)) or _URL_WITH_PASSWORD.search(value):
                secrets[_variables[flag]] = value
            else:
                words += [flag, value]
    return words, secrets
