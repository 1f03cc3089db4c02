"""A figure that Jupyter can show by itself. Import this only to draw, since it loads matplotlib."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """Jupyter shows a plain Figure only after pyplot has been used."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi="figure")
        return picture.getvalue()
