"""The result of `liverank.rank`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from liverank.names import canonical
from liverank.wording import counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Ranks(Mapping[Any, float]):
    """Maps each page to its rank, best first. The ranks sum to 1."""

    table: pl.DataFrame  # page, rank and score
    links: int | None  # an export does not tell
    error_bound: float  # on the sum of all pages' errors
    notes: tuple[str, ...] = ()  # what the readers kept and skipped

    def top(self, limit: int = 10) -> list[tuple[Any, float]]:
        return list(self.table.head(limit).select("page", "rank").iter_rows())

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({column.name: column.to_numpy() for column in self.table})  # needs no pyarrow

    def __getitem__(self, page: Any) -> float:
        ranks = self._by_page
        return ranks[canonical(page) if isinstance(page, str) and page not in ranks else page]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._by_page)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"{counted(len(self), 'page')}, error at most {self.error_bound:.1e}\n{self.table}"

    @cached_property
    def _by_page(self) -> dict[Any, float]:
        return dict(zip(self.table["page"].to_list(), self.table["rank"].to_list(), strict=True))
