"""A Huffman code for each state of a Markov source, against its entropy rate and against one code for all states."""

import dataclasses
import functools
from typing import Any

import numpy as np

from huffpack.codes.code import Code
from huffpack.codes.radix import check_radix, codeword_lengths, huffman_merges
from huffpack.info.counting.numbering import Array
from huffpack.info.measures.discrete import entropy
from huffpack.info.sequences.markov import MarkovSource
from huffpack.report.render import charts, dot, treechart
from huffpack.report.render.display import digit_name, labels, shorten
from huffpack.report.render.document import PAGE_ROWS, TERMINAL_ROWS, Block, Heading, Paragraph, Table, counted, to_text
from huffpack.report.render.figures import BLUE, GREEN, GREY, ORANGE, Picture
from huffpack.report.render.renderable import Renderable
from huffpack.report.render.symbolrows import LABEL_LENGTH
from huffpack.report.render.trees import Tree

_MAX_TREES = 8


def explain_markov(source: Any, *, radix: int = 2, name: str | None = None) -> "MarkovExplanation":
    """All that `huffpack code --markov` shows about a `MarkovSource`, or about the transitions that make one."""
    notes = tuple(getattr(source, "notes", ()))
    source = source if isinstance(source, MarkovSource) else MarkovSource(source)
    radix = check_radix(radix)
    return MarkovExplanation(source, source.entropy_rate(radix), radix, name, notes)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class MarkovExplanation(Renderable):
    """Each symbol is written in the code of the state before it. Lengths and entropies are in digits a symbol.

    Where only one state can follow, nothing is written, so its codeword is empty.
    """

    source: MarkovSource
    entropy_rate: float
    radix: int = 2
    name: str | None = None
    notes: tuple[str, ...] = ()

    @functools.cached_property
    def codewords(self) -> dict[Any, dict[Any, str]]:
        """For each state, the codeword of each state that can follow it."""
        states = self.source.states
        return {state: self._code(row) for state, row in zip(states, self.source.transitions, strict=True)}

    @functools.cached_property
    def average_length(self) -> float:
        """With a code for each state."""
        return float(self.source._shares @ self._state_lengths)

    @functools.cached_property
    def single_codewords(self) -> dict[Any, str]:
        """The Huffman code of the stationary distribution, which ignores the state before."""
        return self._code(self.source._shares)

    @functools.cached_property
    def single_code_length(self) -> float:
        return self._mean_length(self.source._shares)

    @functools.cached_property
    def stationary_entropy(self) -> float:
        """The entropy of a symbol if the one before is unknown."""
        return entropy(self.source._shares, base=self.radix)

    @functools.cached_property
    def _state_entropies(self) -> Array:
        return entropy(self.source.transitions, base=self.radix, axis=1)

    @functools.cached_property
    def _state_lengths(self) -> Array:
        return np.array([self._mean_length(row) for row in self.source.transitions])

    def _mean_length(self, shares: Array) -> float:
        possible = shares[shares > 0]
        return float(possible @ codeword_lengths(possible, self.radix)) if len(possible) > 1 else 0.0

    def _tree(self, shares: Array) -> tuple[Code, Tree]:
        code = Code.from_weights(dict(zip(self.source.states, shares.tolist(), strict=True)))
        assert code._weights is not None
        return code, Tree(code, huffman_merges(code._weights, self.radix))

    def _code(self, shares: Array) -> dict[Any, str]:
        """The codewords that `explain` gives, in the order of the states."""
        code, tree = self._tree(shares)
        words = dict(zip(code.symbols, tree.paths() if len(code) > 1 else [""], strict=True))
        return {state: words[state] for state in self.source.states if state in words}

    def _steps(self, names: Any, limit: int | None = None) -> list[dict[str, Any]]:
        """A record for each of the first `limit` possible transitions, with the states under these names."""
        states, steps = self.source.states, list[dict[str, Any]]()
        for name, row in zip(names, self.source.transitions, strict=True):
            if limit is not None and len(steps) >= limit:
                break
            words = self._code(row)
            for i in np.flatnonzero(row).tolist():
                word, share = words[states[i]], row.item(i)
                steps.append(
                    {"from": name, "to": names[i], "probability": share, "length": len(word), "codeword": word}
                )
        return steps[:limit]

    def __repr__(self) -> str:
        return f"<MarkovExplanation of {counted(len(self.source.states), 'state')}, L = {self.average_length:.4f}>"

    def to_text(self, top: int | None = TERMINAL_ROWS) -> str:
        """What the command prints, with at most `top` rows in a table; None for all."""
        return to_text(self.blocks(top))

    def to_dict(self) -> dict[str, Any]:
        """What `huffpack code --markov --json` prints."""
        keys = ["name", "radix", "entropy_rate", "average_length", "stationary_entropy", "single_code_length"]
        return {
            **{key: getattr(self, key) for key in keys},
            "states": list(self.source.states),
            "stationary": self.source._shares.tolist(),
            "state_entropies": self._state_entropies.tolist(),
            "state_lengths": self._state_lengths.tolist(),
            "single_codewords": list(map(self.single_codewords.get, self.source.states)),
            "table": self._steps(self.source.states),
            "notes": list(self.notes),
        }

    def records(self) -> list[dict[str, Any]]:
        return self._steps(labels(self.source.states))

    def to_dot(self) -> str:
        """The chain for Graphviz. States have their stationary shares, and edges their probabilities and codewords."""
        states = enumerate(zip(self._labels, self.source._shares, strict=True))
        nodes = [f"n{i} [{dot.label(name, f'{share:.4g}')}]" for i, (name, share) in states]
        edges = [
            f"n{step['from']} -> n{step['to']} [{dot.label(format(step['probability'], '.4g'), step['codeword'])}]"
            for step in self._steps(range(len(nodes)))
        ]
        return dot.digraph("markov", ["rankdir=LR", *nodes, *edges])

    @functools.cached_property
    def _labels(self) -> list[str]:
        return [shorten(label, LABEL_LENGTH) for label in labels(self.source.states)]

    def _rates(self) -> list[tuple[str, float, str]]:
        return [
            ("entropy rate", self.entropy_rate, GREEN),
            ("a code for each state", self.average_length, BLUE),
            ("entropy of one symbol", self.stationary_entropy, GREY),
            ("one code for all", self.single_code_length, ORANGE),
        ]

    def page_blocks(self) -> list[Block]:
        return self.blocks(PAGE_ROWS)

    def blocks(self, top: int | None = TERMINAL_ROWS) -> list[Block]:
        title = f"Markov source of {counted(len(self.source.states), 'state')}"
        title += f", radix {self.radix}" * (self.radix > 2)
        rates = [[name, f"{rate:.4f}"] for name, rate, _ in self._rates()]
        return [
            Heading(f"{self.name}: {title}" if self.name else title),
            *([Paragraph(self.notes[0], self.notes[1:TERMINAL_ROWS])] if self.notes else []),
            Table(["", f"{digit_name(self.radix)}s/symbol"], rates, "lr"),
            Heading("States"),
            self._state_table(top),
            Heading("A code for each state"),
            self._step_table(top),
        ]

    def _state_table(self, top: int | None) -> Table:
        columns = self._labels, self.source.states, self.source._shares, self._state_entropies, self._state_lengths
        cells = [
            [name, f"{share:.6f}", f"{bits:.4f}", f"{length:.4f}", self.single_codewords.get(state, "")]
            for name, state, share, bits, length in zip(*(column[:top] for column in columns), strict=True)
        ]
        hidden = len(self.source.states) - len(cells)
        notes = [f"and {counted(hidden, 'more state')}"] * (hidden > 0) + ["H and L are those of the next symbol."]
        return Table(["state", "stationary", "H", "L", "in one code for all"], cells, "mrrrm", notes)

    def _step_table(self, top: int | None) -> Table:
        steps = self._steps(self._labels, top)
        cells = [[s["from"], s["to"], f"{s['probability']:.6f}", str(s["length"]), s["codeword"]] for s in steps]
        hidden = int(np.count_nonzero(self.source.transitions)) - len(cells)
        notes = [f"and {counted(hidden, 'more transition')}"] * (hidden > 0)
        if not all(step["length"] for step in steps):
            notes.append("Where only one state can follow, nothing needs to be written.")
        return Table(["from", "to", "p", "length", "codeword"], cells, "mmrrm", notes)

    def pictures(self) -> list[Picture]:
        """The rates, and the trees of the first states that have a choice."""
        rows = self.source.transitions
        choosing = np.flatnonzero(np.count_nonzero(rows, axis=1) > 1)[:_MAX_TREES].tolist()
        return [
            charts.rates("Code length against the entropy rate", self._rates(), f"{digit_name(self.radix)}s/symbol"),
            *(treechart.tree(self._tree(rows[i])[1], f"Huffman tree after {self._labels[i]}") for i in choosing),
        ]
