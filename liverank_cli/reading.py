"""The arguments and options that say which files to read, and how."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from liverank_cli.options import option
from liverank_cli.rankings import Level

if TYPE_CHECKING:
    from liverank.files.inputs import Options

_LINK_FILES = "Edge lists, crawl exports, events, web archives, or folders of archives or part files"
LinkFiles = Annotated[
    list[Path], typer.Argument(help=f"{_LINK_FILES}; - is standard input.", exists=True, allow_dash=True)
]
FILES_AND_LOGS = typer.Argument(
    help=f"{_LINK_FILES}, access logs or query logs; - is standard input.", exists=True, allow_dash=True
)


@dataclasses.dataclass(frozen=True)
class ColumnFlags:
    source: Annotated[str | None, option("source", "The column of linking pages: its name or number.")] = None
    target: Annotated[str | None, option("target", "The column of linked pages.")] = None
    weight: Annotated[str | None, option("weight", "The column of weights.")] = None
    header: Annotated[bool | None, option("header/--no-header", "Whether the first row names the columns.")] = None


Columns = Annotated[ColumnFlags, ColumnFlags]
Site = Annotated[str | None, option("site", "The site that access logs are from.", metavar="URL")]
Profile = Annotated[
    Literal["raw", "site", "web"] | None,
    option("profile", "Which links count.", show_default="raw for edge lists, site for crawls"),
]
_LinkFormats = Literal["edges", "screaming-frog", "clickstream", "vertices", "events", "warc"]
_FORMAT = option("format", "What the files hold.", show_default="told by their content")
LinkFormat = Annotated[_LinkFormats | None, _FORMAT]
Format = Annotated[Literal[_LinkFormats, "access-log", "queries"] | None, _FORMAT]
PositionWeight = Annotated[bool, option("position-weight", "Let an export's navigation and footer links count less.")]
Position = Annotated[
    list[str] | None,
    option("position", "One position's weight, as in footer=0.05. Implies --position-weight.", metavar="NAME=WEIGHT"),
]
Sheet = Annotated[str | None, option("sheet", "The sheet to read in a workbook; * is all.", metavar="NAME")]


def _reading(
    columns: Columns,
    profile: Profile = None,
    level: Level = "page",
    position_weight: PositionWeight = False,
    position: Position = None,
    sheet: Sheet = None,
) -> "Options":
    from liverank.files import edges
    from liverank.files.inputs import Options
    from liverank.files.positions import parse_positions

    positions = parse_positions(position or ()) if position or position_weight else None
    return Options(edges.Columns(**dataclasses.asdict(columns)), profile, level=level, positions=positions, sheet=sheet)


Reading = Annotated["Options", _reading]
