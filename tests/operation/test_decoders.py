"""Damaged records give a clear error. With NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR, kernels check too."""

import gc
import json
import pkgutil
import random
import tracemalloc
from contextlib import suppress
from importlib import import_module

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liverank.blocks import LogRecord, decode_block
from liverank.codec import DamagedError, Decoder, FormatError, encode, sealed
from liverank.errors import InputError
from liverank.events import parse_event, parse_valid_record, split_events
from liverank.graph.model import Model
from liverank.json_shape import check_density, check_nesting
from liverank.kafka.chunks import Assembler, chunks
from liverank.limits import MAX_NESTING
from liverank.partition import Partition, SavedPartition
from liverank.sketches import HyperLogLog
from liverank.traffic.blocks import decode_traffic
from liverank.view.layout import Keys
from stream.traffic_shard import TrafficShard, decode_snapshot
from tests.support.in_memory import Log, rows_of
from tests.support.reference import link, random_events

EVENTS = [
    *random_events(random.Random(1), 40, 8),
    link("http://a.test/", "http://b.test/", 2),
    {"type": "visit", "page": "a", "visitor": "v", "ip": "::1", "time": 1.5e9, "meta": {"a": ["\\", '"']}},
    {"type": "search", "query": "page rank", "visitor": 7},
]
decode_base = Decoder(SavedPartition)

SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text(max_size=4)
ARRAYS = st.tuples(st.sampled_from(["<u8", "|u1", "<f8", "O", "V999999999"]), SCALARS, st.binary(max_size=16))
VALUES = st.recursive(SCALARS | ARRAYS | st.integers(0, 3), lambda parts: st.lists(parts, max_size=8), max_leaves=12)


@pytest.fixture(scope="module")
def decoders():
    """Every one that a module makes, so that a new kind of record is covered without being named here."""
    for package in ("liverank", "liverank_cli", "stream", "batch", "serving"):
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            if not module.name.endswith(("__main__", "stream.app")):
                import_module(module.name)
    found = [each for each in gc.get_objects() if type(each) is Decoder]
    assert len(found) > 30
    return found


@pytest.fixture(scope="module")
def log():
    return Log(1).add(EVENTS)


@pytest.fixture(scope="module")
def records(log):
    """Real ones, with their decoders."""
    traffic = [value for wave in rows_of(EVENTS).traffic.waves(1, 0) for _, value in wave]
    shard = TrafficShard(0, 1, Keys("g"), None, range(0))
    shard.read(LogRecord(offset, 0, value) for offset, value in enumerate(traffic))
    return [
        *((decode_block, record.value) for record in log.records[0]),
        *((decode_traffic, value) for value in traffic),
        (decode_base, encode(log.partition(0).save())),
        (decode_snapshot, encode(shard.snapshot())),
    ]


@st.composite
def damaged(draw, original):
    start = draw(st.integers(0, len(original)))
    end = draw(st.sampled_from([start, start + 1, start + 8, len(original)]))
    return original[:start] + draw(st.binary(max_size=8)) + original[end:]


@given(st.binary(max_size=40), VALUES)
def test_no_decoder_fails_in_any_other_way(decoders, noise, value):
    for decode in decoders:
        with pytest.raises(DamagedError):
            decode(noise)
        for middle in (noise, msgspec.msgpack.encode(value)):
            with suppress(DamagedError):
                decode(sealed(middle))


@settings(max_examples=400)
@given(st.data())
def test_any_damage_to_a_real_record_is_noticed(records, data):
    decode, original = data.draw(st.sampled_from(records))
    decode(original)
    if (changed := data.draw(damaged(original))) != original:
        with pytest.raises(FormatError if changed[1:] == original[1:] else DamagedError):
            decode(changed)


@pytest.mark.parametrize(
    "middle",
    [
        msgspec.msgpack.encode([3, ["<u8", 2**30, bytes(8)], ["<u8", 2**30, bytes(8)]]),
        msgspec.msgpack.encode([3, ["V999999999", 1, b""], []]),
        b"\x93\x03\xdd\x3f\xff\xff\xff",
        b"\x93\x03\xc6\x3f\xff\xff\xff",
        b"\x93\x03" + b"\x91" * 100_000,
    ],
    ids=["repeats", "item size", "list length", "byte length", "nesting"],
)
def test_a_few_bytes_cannot_ask_for_much_memory(middle):
    tracemalloc.start()
    try:
        with pytest.raises(DamagedError):
            decode_block(sealed(middle))
        assert tracemalloc.get_traced_memory()[1] < 2**24  # newer Pythons follow nesting as far as the stack allows
    finally:
        tracemalloc.stop()


def test_long_runs_of_one_value_come_back():
    for length in (0, 1, 2, 2**16, 2**16 + 1):
        assert np.array_equal(Decoder(np.ndarray)(encode(ones := np.ones(length))), ones)


def arrays_in(value):
    if isinstance(value, list) and len(value) == 3 and isinstance(value[0], str) and isinstance(value[2], bytes):
        return [value]
    return [array for part in value for array in arrays_in(part)] if isinstance(value, list) else []


@st.composite
def miswritten(draw, original, part=slice(None)):
    """With a true checksum, and one array cut short, made longer or given another item."""
    value = msgspec.msgpack.decode(original[1:-4])
    array = draw(st.sampled_from(arrays_in(value[part])))
    items = np.resize(np.frombuffer(array[2], array[0]), draw(st.sampled_from([array[1], array[1] // 2, array[1] + 9])))
    if len(items):
        items[draw(st.integers(0, len(items) - 1))] = np.int64(draw(st.sampled_from([-1, 0, 1, 99, 2**30]))).astype(
            items.dtype
        )
    array[1:] = len(items), items.tobytes()
    return sealed(msgspec.msgpack.encode(value))


@settings(max_examples=300)
@given(st.data())
def test_a_miswritten_block_is_refused_or_applied(log, data):
    written = list(log.records[0])
    place = data.draw(st.integers(0, len(written) - 1))
    written[place] = written[place]._replace(value=data.draw(miswritten(written[place].value)))
    partition = Partition(Model(), 0, 1)
    with suppress(DamagedError):
        partition.read(written)
    assert partition.shard.slots.out_count.sum() == partition.shard.link_count


@settings(max_examples=200)
@given(st.data())
def test_a_miswritten_graph_in_a_base_is_refused_or_loaded(records, data):
    with suppress(DamagedError):
        saved = decode_base(data.draw(miswritten(dict(records)[decode_base], slice(2, 4))))
        assert Partition(Model(), 0, 1, saved).shard.link_count == len(saved.shard.link_target)


@given(st.data())
def test_damaged_chunks_give_the_message_an_error_or_nothing(data):
    message = encode(np.arange(250_000))
    parts, assembler = list(chunks(message)), Assembler()
    place = data.draw(st.integers(0, len(parts) - 1))
    parts[place] = data.draw(damaged(parts[place][:24])) + data.draw(st.sampled_from([b"", parts[place][24:]]))
    with suppress(DamagedError):
        for whole in filter(None, map(assembler.add, parts)):
            assert encode(Decoder(np.ndarray)(whole)) == message


@given(st.data(), st.sampled_from([10, 10_000]))
def test_a_damaged_hyperloglog_is_refused_or_usable(data, count):
    (sketch := HyperLogLog()).add(np.arange(count))
    with suppress(InputError):
        sketch = HyperLogLog.from_bytes(data.draw(damaged(sketch.to_bytes())))
        sketch.add(np.arange(5000))
        assert 4000 < sketch.count() < 12_000


@settings(max_examples=500)
@given(st.data())
def test_both_ways_through_a_damaged_record_of_events_agree(data):
    text = data.draw(damaged(json.dumps(data.draw(st.lists(st.sampled_from(EVENTS[-6:]), max_size=3))).encode()))
    if (quick := parse_valid_record(text)) is not None:
        assert quick == [parse_event(each) for each in split_events(text)]
    with suppress(InputError):
        assert all(parse_event(each) for each in split_events(text))


@given(st.integers(MAX_NESTING - 2, MAX_NESTING + 2), st.text('[]{}"\\é'), st.randoms())
def test_nesting_is_counted_outside_strings(depth, text, chance):
    value = text
    for _ in range(depth):
        value = chance.choice([[text, value], {text: value}])
    refused = False
    try:
        check_nesting(json.dumps(value).encode())
    except InputError:
        refused = True
    assert refused == (depth > MAX_NESTING)


@pytest.mark.parametrize("form", [b"%b\n", b"[%b]\n", b"%b,"])
def test_the_shortest_events_are_not_too_dense(form):
    check_density(form % b'{"type":"page","page":1}' * 50_000)
    with pytest.raises(InputError):
        check_density(form % b"{}" * 50_000)
