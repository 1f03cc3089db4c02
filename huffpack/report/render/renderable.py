"""The base class of results: all the ways to show one, from its blocks and its pictures."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from huffpack.report.render import figures
from huffpack.report.render.document import Block, to_html, to_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Renderable:
    """A result that prints as text, shows as tables in Jupyter, and has pictures and a page."""

    def blocks(self) -> list[Block]:
        """The result's headings, tables and notes. The first is a heading."""
        raise NotImplementedError

    def page_blocks(self) -> list[Block]:
        """The blocks for a page, which has more room than a terminal."""
        return self.blocks()

    def pictures(self) -> list[figures.Picture]:
        return []

    def records(self) -> list[dict[str, Any]]:
        """The rows of the result's main table, all of them, with numbers as numbers."""
        raise NotImplementedError

    def plot(self, *names: str, ax: "Axes | Iterable[Axes] | None" = None) -> "Figure":
        """A matplotlib figure of the named pictures, or of all. It is not registered with pyplot.

        With `ax`, which is one Axes or several, each gets a picture, and the result is their figure. Without names,
        they get the first pictures.
        """
        pictures = figures.choose(self.pictures(), names)
        if ax is None:
            return figures.figure(pictures)
        panels = figures.each_axes(ax)
        return figures.draw_on(pictures if names else pictures[: len(panels)], panels)

    def to_csv(self) -> str:
        """What --csv saves: the main table. Text that a spreadsheet would evaluate starts with an apostrophe."""
        from huffpack.report.render.csvtext import csv_text

        return csv_text(self.records())

    def to_dot(self) -> str:
        """What --dot saves, for a result that has a tree or a graph."""
        raise ValueError("this report has no tree for Graphviz; only that on one code has")

    def to_html(self) -> str:
        """One self-contained page, with the pictures if matplotlib is installed."""
        from huffpack.report.render.page import page

        return page([(self.page_blocks(), self.pictures())])

    def to_text(self) -> str:
        """What the command prints."""
        return to_text(self.blocks())

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return to_html(self.blocks())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
