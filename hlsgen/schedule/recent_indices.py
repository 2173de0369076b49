"""Compares an access's index with those of the tokens just ahead, to wait or to forward."""

from __future__ import annotations

from hlsgen.ir import FALSE, TRUE, U8, U16, U32, Array, Op, Space, Value, const
from hlsgen.ir import opcodes as oc
from hlsgen.passes.integer_arithmetic import leading_zeros
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.banks import read_ram
from hlsgen.schedule.sites import Site, lifted
from hlsgen.schedule.tokens import TokenBuilder, padded_size


def _match(b: TokenBuilder, operands: list[Value], published: Value, window: int) -> list[Value]:
    types = [U32] * (window // 32) or [U16 if window > 8 else U8]
    return b.emit(t.MATCH, operands, types, window, published).results


def _tokens_since(b: TokenBuilder, words: list[Value]) -> Value:
    """How many tokens came after the latest match; the window's length if there is none."""
    if len(words) == 1:
        return b.cast(leading_zeros(b, words[0]), t.COUNT)
    near, far = words[: len(words) // 2], words[len(words) // 2 :]
    found = b.any(*(b.apply(oc.NE, word, 0) for word in near))
    beyond = b.apply(oc.ADD, _tokens_since(b, far), 32 * len(near))
    return b.select(found, _tokens_since(b, near), beyond)


def wait_on_conflict(
    b: TokenBuilder, younger: Site, older: Site, asking: Value, published: Value, window: int
) -> None:
    """`older` is in the innermost open loop; `younger` is too, or in a loop within it."""
    inner = younger.path[len(b.frames) :]
    with b.reopen(inner):
        # Folding the index saves half the logic, and a false match only costs time.
        probe, index = (
            b.cast(b.apply(oc.XOR, site.index, b.apply(oc.SHR, site.index, 15)), U16)
            for site in (younger, older)
        )
        leaves = b.all(*(frame.last for frame in inner))
        words = _match(b, [probe, index, FALSE, leaves], published, window)
        words = [b.across_lanes(oc.OR, b.select(asking, word, 0)) for word in words]
        channel = b.acquire(
            _tokens_since(b, words),
            [younger.issue],
            younger.may_need(older),
            leaves,
            younger.source,
        ).attr
    waiting = lifted(younger.issue, younger.path, len(b.frames))
    b.release(channel, [waiting, older.completion()])


def forward(
    b: TokenBuilder,
    load: Site,
    store: Site,
    published: Value,
    forget: Value,
    window: int,
    bypass: int,
) -> None:
    """Redefines the loaded value as that of the latest store to its element still in flight.

    The last `bypass` values are in registers. Without those, the load waits for its value, which
    only a global array gains from.
    """
    array = load.array
    window = window if load.port else bypass
    low_bits = padded_size(array) - 1 if array.shape else -1
    probe, index = (b.apply(oc.AND, site.index, low_bits) for site in (load, store))
    words = _match(b, [probe, index, forget, TRUE], published, window)
    reading = b.facts.definition[load.value]
    value = b.vary(Value(array.element, load.value.name), load.value in b.varying)
    reading.results = [value]
    b.adopt(reading)
    # What the element holds after each token, whether or not its store took place.
    latest = store.value
    if not b.facts.implies(published, store.mask):
        latest = b.select(store.mask, store.value, load.value)
    b.limit(window, [load.issue], [store.completion()], load.may_need(store), culprit=load.source)
    if load.port:
        value = _recall(b, load, _tokens_since(b, words), window, latest, value, bypass)
    if bypass:
        value = _bypass(b, array, words[0], bypass, latest, value)
    b.append(Op(t.COPY, [value], [load.value], b.span))


def _bypass(
    b: TokenBuilder, array: Array, matches: Value, length: int, latest: Value, stale: Value
) -> Value:
    """Keeps the values of the last few stores in registers, and picks the one that matched."""
    recent, hits = [], []
    for age in range(length):
        recent.append(b.take(t.State(f"{array.name}[...]", array.element, b.simd > 1)))
        b.put(recent[-1], latest)
        latest, bit = recent[-1], b.apply(oc.SHR, matches, matches.type.bits - 1 - age)
        hits.append(b.apply(oc.NE, b.apply(oc.AND, bit, 1), 0))
    near, far = b.select(hits[0], recent[0], recent[1]), stale
    for age in reversed(range(2, length)):
        far = b.select(hits[age], recent[age], far)
    return b.select(b.any(*hits[:2]), near, far)


def _recall(
    b: TokenBuilder,
    load: Site,
    since: Value,
    window: int,
    latest: Value,
    stale: Value,
    bypass: int,
) -> Value:
    """Keeps the values of the stores in flight in a RAM, and reads the one that matched."""
    array = load.array
    ram = t.Ram(Array(f"{array.name}_recent", array.element, Space.PRIVATE, 1), window, False)
    turn = b.cast(b.tally("turn", TRUE), t.COUNT)
    address, recalled = read_ram(b, ram, b.apply(oc.ADD, turn, b.negate(since)))
    write = b.emit(t.RAM_WRITE, [turn, latest], (), ram)
    b.after(address, write, stages=1)
    reason = f"an update of `{array.name}` may need a recent one"
    b.limit(bypass or since, [address], [write], reason, culprit=load.source)
    return b.select(b.apply(oc.LT, since, const(t.COUNT, window)), recalled, stale)
