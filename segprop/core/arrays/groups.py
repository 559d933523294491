"""Number and join groups of things."""

import numpy as np

SCATTER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio


def fewer_repeats(keys: np.ndarray) -> np.ndarray:
    """Every key at least once, and most of them only once, in a fraction of the time of a sort."""
    return keys.compress(_stand_ins(keys) == np.arange(len(keys)))


def number_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, ascending, and each key's place among them. Only their stand-ins are sorted."""
    stand_ins, places = _stand_ins(keys), np.empty(len(keys), np.intp)
    own = np.flatnonzero(stand_ins == np.arange(len(keys)))
    distinct, places[own] = np.unique(keys.take(own), return_inverse=True)
    return distinct, places.take(stand_ins)


def _stand_ins(keys: np.ndarray) -> np.ndarray:
    """For each key, the place of an equal one that stands for itself: whichever took their slot in a hash
    table, or else its own."""
    bits, own = len(keys).bit_length() + 1, np.arange(len(keys), dtype=np.int32)
    slots = (keys.view(np.uint64) * SCATTER >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.int32)
    table.put(slots, own)
    holders = table.take(slots)
    return np.where(keys.take(holders) == keys, holders, own)


def number_components(ends: np.ndarray, count: int) -> np.ndarray:
    """As `csgraph.connected_components`, but sooner on a small graph. `ends` has a column per edge."""
    numbers = np.arange(count)
    while (ends := ends.compress(ends[0] != ends[1], axis=1)).size:
        leaders = np.arange(numbers.max() + 1)
        np.minimum.at(leaders, np.maximum(*ends), np.minimum(*ends))
        merged = number_roots(leaders)
        numbers, ends = merged.take(numbers), merged.take(ends)
    return numbers


def number_roots(leaders: np.ndarray) -> np.ndarray:
    """Each entry follows `leaders` to one that leads itself, and takes that one's number, from 0."""
    roots = np.flatnonzero(leaders == np.arange(len(leaders)))
    while ((further := leaders.take(leaders, mode="wrap")) != leaders).any():
        leaders = further.take(further, mode="wrap")
    numbers = np.empty(len(leaders), np.intp)
    numbers[roots] = np.arange(len(roots))
    return numbers.take(leaders, mode="wrap")
