"""What is known of an index without asking Redis: where a prefix is, and which repairs of it are worth a look."""

from bisect import bisect_left, bisect_right

import numpy as np

from liverank.typeahead.layout import (
    BLOCK_KEYS,
    LAST,
    SIEVED_LENGTHS,
    block_field,
    decode_directory,
    decompress,
    list_field,
    section_of,
)
from liverank.typeahead.sieve import Sieve
from liverank.typeahead.typos import repairs

_MAX_REPAIRS = 256


class WholeDirectory:
    def __init__(self, packed_sections: list[bytes]) -> None:
        sections = [decode_directory(decompress(packed)) for packed in packed_sections]
        self._fences = [section.fences for section in sections]
        self._starts = [section.starts for section in sections]
        self._shortened = Sieve.of(np.concatenate([section.shortened for section in sections]), 4)
        self.common = {prefix: after for section in sections for prefix, after in section.common.items()}
        first_letters = zip(*(section.common[""].split("\t") for section in sections), strict=True)
        self.common[""] = "\t".join(map("".join, first_letters))
        self.keys = sum(map(len, self._fences)) * BLOCK_KEYS  # at most

    def stem_length(self, prefix: str) -> int:
        """Of its shortest beginning that is not common, or more than its own if there is none."""
        length, common = 1, self.common
        while length <= len(prefix) and prefix[:length] in common:
            length += 1
        return length

    def list_fields(self, prefix: str) -> list[str]:
        while "\t" not in (after := self.common[prefix]):
            prefix += after
        if prefix:
            return [list_field(section_of(prefix, len(self._fences)), prefix)]
        return [list_field(section, "") for section in range(len(self._fences))]

    def block_fields(self, prefix: str) -> list[str]:
        section = section_of(prefix, len(self._fences))
        fences = self._fences[section]
        start = bisect_left(fences, prefix)
        end = bisect_left(fences, prefix + LAST, start, min(start + 2, len(fences)))
        return [block_field(section, number) for number in range(max(start - 1, 0), end)]

    def common_repairs(self, prefix: str, places: int) -> list[str]:
        """Those at the first so many places that make a common prefix."""
        common, is_shortened = self.common, self._shortened.passes
        found: list[str] = []
        lacks_letter = is_shortened(prefix)
        for place in range(places):
            without = prefix[:place] + prefix[place + 1 :]
            if lacks_letter or without in common or is_shortened(without):
                found += filter(common.__contains__, repairs(prefix, place, common[prefix[:place]].partition("\t")[0]))
        return found

    def all_repairs(self, prefix: str, places: int) -> list[str]:
        """Those at the first so many places that some key may start with."""
        found = []
        lengths = {
            n: SIEVED_LENGTHS[bisect_right(SIEVED_LENGTHS, n) - 1] for n in range(len(prefix) - 1, len(prefix) + 2)
        }
        for place in reversed(range(places)):
            for repair in repairs(prefix, place, self.common[prefix[:place]].replace("\t", "")):
                if self._starts[section_of(repair, len(self._starts))].passes(repair[: lengths[len(repair)]]):
                    found.append(repair)
        return found[:_MAX_REPAIRS]
