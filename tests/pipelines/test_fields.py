import pytest

from liverank.errors import InputError
from liverank.events import Link, Unlink
from liverank.follow.fields import Fields, Mapper
from tests.pipelines.topics import as_bytes

FLAT = Fields("from", "to")
WEIGHTED = Fields("from", "to", "n")
CAPTURED = Fields("payload.after.s", "payload.after.t", delete_when=("payload.op=d", "payload.after.gone=true"))
AB, AC = {"s": "a", "t": "b"}, {"s": "a", "t": "c"}


def change(op, before, after):
    return {"payload": {"op": op, "before": before, "after": after}}


@pytest.mark.parametrize(
    ("fields", "key", "value", "events"),
    [
        (FLAT, None, {"from": 0, "to": 2**70 + 1, "other": 1}, [Link(0, 2**70 + 1)]),
        (Fields("a.b", "c.d.e"), None, {"a.b": "x", "c": {"d.e": "y"}}, [Link("x", "y")]),
        (Fields("key:", "to"), b"a", {"to": "b"}, [Link("a", "b")]),
        (WEIGHTED, None, {"from": "a", "to": "b", "n": "2.5"}, [Link("a", "b", 2.5)]),
        (WEIGHTED, None, {"from": "a", "to": "b", "n": 0}, [Link("a", "b", 0)]),
        (WEIGHTED, None, {"from": "a", "to": "b", "n": None}, [Link("a", "b")]),
        (FLAT, {"from": "a", "to": "b"}, None, [Unlink("a", "b")]),
        (FLAT, {"from": "a", "to": "b"}, b"null", [Unlink("a", "b")]),
        (Fields("from", "to", None, "key:s", "key:t"), AB, None, [Unlink("a", "b")]),
        (Fields("s", "t", delete_when=("live=0",)), None, AB | {"live": 0}, [Unlink("a", "b")]),
        (Fields("s", "t", delete_when=("live=0",)), None, AB, [Link("a", "b")]),
        (CAPTURED, None, change("u", AB, AB), [Link("a", "b")]),
        (CAPTURED, None, change("u", AB, AC), [Unlink("a", "b"), Link("a", "c")]),
        (CAPTURED, None, change("d", AB, None), [Unlink("a", "b")]),
        (CAPTURED, None, change("u", None, AB | {"gone": True}), [Unlink("a", "b")]),
        (CAPTURED, {"payload": AB}, None, [Unlink("a", "b")]),
        (CAPTURED, {"payload": {"id": 7}}, None, []),
    ],
)
def test_what_a_record_means(fields, key, value, events):
    assert Mapper(fields).events(as_bytes(key), as_bytes(value)) == events


@pytest.mark.parametrize(
    ("fields", "key", "value", "reason"),
    [
        (FLAT, None, b"", "not JSON"),
        (FLAT, None, b'"\xff"', "not JSON"),
        pytest.param(FLAT, None, b"[" * 100_000, "not JSON", id="deep"),
        (FLAT, None, [1], "`from`"),
        (FLAT, None, {"from": "a", "to": ""}, "`to`"),
        (FLAT, None, {"from": 1.5, "to": "b"}, "got `float`, in `from`"),
        (FLAT, None, {"from": True, "to": "b"}, "got `bool`, in `from`"),
        (FLAT, None, {"from": "a", "to": "b" * 40_000}, "in `to`"),
        (FLAT, b"\xff", None, "tombstone"),
        (WEIGHTED, None, {"from": "a", "to": "b"}, "no field `n`"),
        *((WEIGHTED, None, {"from": "a", "to": "b", "n": n}, "in `n`") for n in (-1, "nan", "inf", "x", [1])),
        (CAPTURED, None, change("d", {"id": 7}, None), "`payload.before.s`"),
    ],
)
def test_a_bad_record_is_refused_with_its_field(fields, key, value, reason):
    with pytest.raises(InputError, match=reason):
        Mapper(fields).events(as_bytes(key), as_bytes(value))
