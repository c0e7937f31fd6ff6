"""The two forms of command line that Typer cannot read by itself."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

from liverank.errors import InputError


class CrawlGroup(TyperGroup):
    """`crawl URL...` is short for `crawl start URL...`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if not args or args[0] in self.commands else ["start", *args])


class PairsCommand(TyperCommand):
    """Typer has no lists of pairs, so `--link A B` reaches it as `--link A --link B`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = []
        while args and args[0] != "--" and not ctx.resilient_parsing:  # which completes a line that is half typed
            word, *args = args
            if word in ("--link", "--unlink"):
                if len(args) < 2 or any(name.startswith("--") for name in args[:2]):
                    raise InputError(f"{word} takes a source and a target")
                source, target, *args = args
                words += [word, source, word, target]
            else:
                words.append(word)
        return super().parse_args(ctx, words + args)


def pairs(flag: str, names: list[str] | None) -> list[tuple[str, str]]:
    if names and len(names) % 2:
        raise InputError(f"{flag} takes a source and a target")
    return list(zip(names[::2], names[1::2], strict=True)) if names else []
