"""Where a Markov chain ends up: its closed classes of states, and the stationary distribution of one."""

import numpy as np

from huffpack.info.counting.numbering import Array
from huffpack.info.measures.distributions import SMALLEST

_PANEL = 64  # states that are eliminated before the rest of the matrix is updated, in one product


def reachable(edges: Array, start: int, seen: Array | None = None) -> Array:
    """A mask of `start` and all that it leads to. They are added to `seen`, through which no path goes."""
    seen = np.zeros(len(edges), bool) if seen is None else seen
    frontier = np.array([start])
    while len(frontier):
        seen[frontier] = True
        frontier = np.flatnonzero(edges[frontier].any(axis=0) & ~seen)
    return seen


def recurrent_state(edges: Array, seen: Array | None = None) -> tuple[int, Array]:
    """A state that the chain always returns to, and a mask of those that lead to it.

    The state is none of `seen`, which must hold all states that lead to one of its own. Searches run backwards from
    each state that no earlier one has met. Whatever the last start leads to was met by that search, and so leads back.
    """
    backwards = np.ascontiguousarray(edges.T)
    seen = np.zeros(len(edges), bool) if seen is None else seen.copy()
    last = 0
    for state in range(len(edges)):
        if not seen[state]:
            reachable(backwards, last := state, seen)
    return last, reachable(backwards, last)


def stationary_distribution(transitions: Array) -> Array:
    """Of a chain in which each state leads to every other. This uses up `transitions`.

    The elimination of Grassmann, Taksar and Heyman never subtracts. So it stays accurate where a general solver does
    not: for very rare states, and for groups of states between which the chain hardly ever moves.
    """
    table, size = transitions, len(transitions)
    leaving = np.zeros(size)  # the chance that a state is followed by a later one, once the earlier are eliminated
    for start in range(0, size - 1, _PANEL):
        stop = min(start + _PANEL, size - 1)
        for k in range(start, stop):
            table[k, k + 1 :] += table[k, start:k] @ table[start:k, k + 1 :]
            table[k + 1 :, k] += table[k + 1 :, start:k] @ table[start:k, k]
            leaving[k] = max(table[k, k + 1 :].sum(), SMALLEST)
            table[k, k + 1 :] /= leaving[k]
        table[stop:, stop:] += table[stop:, start:stop] @ table[start:stop, stop:]
    shares = np.ones(size)
    for k in reversed(range(size - 1)):  # as much flows into state k as out of it
        entering = shares[k + 1 :] @ table[k + 1 :, k]
        shares[k] = entering / (entering + leaving[k])
        shares[k + 1 :] *= leaving[k] / (entering + leaving[k])
    return shares
