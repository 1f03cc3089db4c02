"""The base class of results: all the ways to show one, from its blocks and its pictures."""

from typing import TYPE_CHECKING, Any

from huffpack.report.render import figures
from huffpack.report.render.document import Block, to_html, to_text

if TYPE_CHECKING:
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

    def plot(self, *names: str) -> "Figure":
        """A matplotlib figure of the named pictures, or of all. It is not registered with pyplot."""
        return figures.figure(figures.choose(self.pictures(), names))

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
