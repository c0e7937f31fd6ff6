"""A backup that is not exactly as it was written is refused on opening."""

import io

import pytest

from liverank.codec import Decoder
from liverank.errors import InputError
from liverank_cli.backup.archive import MAGIC, Archive, ArchiveWriter


def written(*records):
    writer = ArchiveWriter(file := io.BytesIO())
    ends = [writer.add(*record) or file.tell() for record in records]
    writer.close()
    return file.getvalue(), ends


WHOLE, ENDS = written((0, "first"), (1, "other"), (0, "third"))


def opened(content):
    return Archive(io.BytesIO(content), "b.backup")


def test_records_come_back_by_shelf_and_in_order():
    assert list(map(Decoder(str), opened(WHOLE).shelf(0))) == ["first", "third"]


def test_every_cut_and_every_changed_bit_is_refused():
    cut = [WHOLE[:length] for length in range(len(WHOLE))]
    changed = [
        WHOLE[:at] + bytes([WHOLE[at] ^ 1 << bit]) + WHOLE[at + 1 :] for at in range(len(WHOLE)) for bit in range(8)
    ]
    without_a_frame = WHOLE[: ENDS[0]] + WHOLE[ENDS[1] :]
    for content in (*cut, *changed, without_a_frame, WHOLE + WHOLE):
        with pytest.raises(
            InputError, match=r"^b\.backup is (not a liverank backup|cut off|damaged|a backup of format)"
        ):
            opened(content)


def test_a_later_format_is_named():
    with pytest.raises(InputError, match="format 2, and this liverank reads 1"):
        opened(MAGIC + b"\x02\0\0\0")
