"""Several reports in one table."""

from collections.abc import Iterable
from typing import Any

from huffpack.report.levelsample import SAMPLED_LEVEL
from huffpack.report.render.document import Block, Heading, Table, counted, to_text
from huffpack.report.render.figures import Picture
from huffpack.report.render.renderable import Renderable
from huffpack.report.results import Report

_MAX_DETAILED = 12  # reports that get pictures of their own on a page


class Overview(Renderable):
    """Reports side by side, a row for each."""

    def __init__(self, reports: Iterable[Report]) -> None:
        self.reports = tuple(reports)
        if len({report.symbols for report in self.reports}) != 1:
            raise ValueError("an overview needs one or more reports, all on the same kind of symbol")
        self._names = [report.name or f"input {number}" for number, report in enumerate(self.reports, 1)]
        self._unit = self.reports[0].unit

    def to_text(self, top: int | None = 0) -> str:
        """What the command prints, with a table of each file's `top` commonest symbols; None for all."""
        return to_text(self.blocks(top))

    def to_html(self) -> str:
        """One self-contained page: the overview, then each report in full if there are at most twelve."""
        from huffpack.report.render.page import page

        detailed = self.reports if len(self.reports) <= _MAX_DETAILED else ()
        return page([(shown.page_blocks(), shown.pictures()) for shown in (self, *detailed)])

    def records(self) -> list[dict[str, Any]]:
        records = []
        for name, report in zip(self._names, self.reports, strict=True):
            record = {key: value for key, value in report.to_dict().items() if not isinstance(value, list | dict)}
            record |= {"name": name} | {f"H{estimate.order}": estimate.entropy for estimate in report.contexts}
            if other := report.comparison:
                record |= {"cross_entropy": other.cross_entropy, "kl_divergence": other.kl_divergence}
            records.append(record)
        return records

    def blocks(self, top: int | None = 0) -> list[Block]:
        blocks: list[Block] = [Heading(f"{counted(len(self.reports), 'file')}, in bits/{self._unit}"), self._table()]
        for name, report in zip(self._names, self.reports, strict=True):
            if top != 0 and report.count:
                blocks += [Heading(f"Symbols of {name}"), report.symbol_table(top)]
            blocks += report.tensor_blocks(name)
        return blocks

    def pictures(self) -> list[Picture]:
        from huffpack.report.render import charts

        filled = [(name, report) for name, report in zip(self._names, self.reports, strict=True) if report.count]
        if not filled:
            return []
        orders = {name: report.orders for name, report in filled if len(report.orders) > 1}
        return [charts.files(filled, self._unit), *([charts.orders(orders, self._unit)] if orders else [])]

    def _table(self) -> Table:
        rows = [{"": name, **_cells(report)} for name, report in zip(self._names, self.reports, strict=True)]
        header = list(dict.fromkeys(key for row in rows for key in row))
        notes = []
        if not all(supported for report in self.reports for _, supported in _entropies(report)):
            notes.append("* too little data: the source's entropy is higher")
        comparisons = [report.comparison for report in self.reports if report.comparison]
        if names := dict.fromkeys(other.name for other in comparisons if other.name):
            notes.append(f"cross-H and KL are against {', '.join(names)}")
        if any(other.unseen_symbols for other in comparisons):
            notes.append("~ infinite, as the other lacks some symbols; shown with half a count added to every symbol")
        if repeating := sum(bool(report.level_hint) for report in self.reports):
            level = f"level {SAMPLED_LEVEL} (-{SAMPLED_LEVEL})"
            notes.append(f"By their samples, {level} makes {repeating:,} of the files much smaller.")
        cells = [[row.get(key, "") for key in header] for row in rows]
        return Table(header, cells, "l" + "r" * (len(header) - 1), ["", *notes] if notes else [])


def _entropies(report: Report) -> list[tuple[float, bool]]:
    """H0 to Hk, each with whether the data support it."""
    return [(report.entropy, not report.is_small_sample), *((e.entropy, e.supported) for e in report.contexts)]


def _cells(report: Report) -> dict[str, str]:
    cells = {
        report.symbols: f"{report.count:,}",
        "n": f"{report.alphabet_size:,}",
        "log2 n": f"{report.max_entropy:.3f}",
        "L": f"{report.average_length:.3f}",
    }
    # Marks go in front, so that the digits of a column stay in line.
    for order, (entropy, supported) in enumerate(_entropies(report)):
        cells[f"H{order or ''}"] = f"{'' if supported else '*'}{entropy:.3f}"
    cells["H/L"] = f"{100 * report.efficiency:.2f} %"
    if other := report.comparison:
        unseen = bool(other.unseen_symbols)
        cells["cross-H"] = f"~{other.smoothed_cross_entropy:.3f}" if unseen else f"{other.cross_entropy:.3f}"
        cells["KL"] = f"~{other.smoothed_kl_divergence:.3f}" if unseen else f"{other.kl_divergence:.3f}"
    cells["huffpack bytes"] = f"{report.compressed_size:,}"
    cells |= {f"at order {order}": f"{size:,}" for order, size in enumerate(report.context_sizes, 1)}
    if report.level:
        cells[f"at level {report.level}"] = f"{report.level_size:,}"
    if report.base_size is not None:
        cells["with the base"] = f"{report.base_size:,}"
    return cells
