"""Tables of figures, and their Markdown in docs/benchmarks.md."""

import re
import statistics
from collections import defaultdict


def format_figure(value, digits=None):
    """By default, with about as many digits as a timing can support."""
    if digits is None:
        digits = 2 if value < 2 else 1 if value < 10 else 0
    return f"{value:,.{digits}f}"


class Table:
    def __init__(self, source):
        self.source = source
        self.columns = {}  # an ordered set
        self.rows = defaultdict(dict)
        self.averaged = defaultdict(list)

    def add(self, row, figures, digits, mean):
        for column, value in figures.items():
            self.columns[column] = None
            self.rows[row][column] = format_figure(value, digits)
            if mean:
                self.averaged[column].append(value)

    def to_markdown(self):
        rows = dict(self.rows)
        if self.averaged:
            means = {column: statistics.geometric_mean(values) for column, values in self.averaged.items()}
            rows["geometric mean"] = {column: format_figure(mean) for column, mean in means.items()}
        lines = [["case", *self.columns]]
        lines += [[row, *(cells.get(column, "") for column in self.columns)] for row, cells in rows.items()]
        header, *body = (f"| {' | '.join(line)} |" for line in lines)
        rule = "|---|" + "--:|" * len(self.columns)
        return "\n".join([header, rule, *body, "", f"From `benchmarks/{self.source}`."])


def replace_table(page, name, table):
    """Writes the table between its markers in the file `page`, if that has them."""
    place = re.compile(rf"(<!-- table: {re.escape(name)} -->\n)(?:(?!<!--).)*(<!-- end -->)", re.DOTALL)
    text = place.sub(lambda found: f"{found[1]}{table.to_markdown()}\n{found[2]}", page.read_text("utf-8"))
    page.write_text(text, "utf-8")
