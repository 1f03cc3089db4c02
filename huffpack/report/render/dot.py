"""Graphs in DOT, the language of Graphviz."""

from collections.abc import Iterable

from huffpack.report.render.display import plain, weight_text
from huffpack.report.render.trees import Tree, codeword_text

# In a label, Graphviz gives meaning to backslashes and to HTML's entities.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def label(*lines: str) -> str:
    """An attribute that shows these lines as they are."""
    return 'label="' + "\\n".join(plain(line).translate(_ESCAPES) for line in lines if line) + '"'


def digraph(name: str, statements: Iterable[str]) -> str:
    fonts = ['node [fontname="Helvetica"]', 'edge [fontname="Helvetica"]']
    return f"digraph {name} {{\n" + "".join(f"  {statement};\n" for statement in (*fonts, *statements)) + "}\n"


def tree(whole: Tree, max_leaves: int | None) -> str:
    """Nodes have their weights, leaves also their symbols and codewords, and edges their digits."""
    nodes = whole.nodes(max_leaves)
    numbers = {node.path: number for number, node in enumerate(nodes)}
    statements = ["ordering=out"]
    for number, node in enumerate(nodes):
        weight = weight_text(whole.weight(node.number))
        text = label(weight) if node.label is None else label(node.label, codeword_text(node), f"({weight})")
        shape = "" if node.label is None else ", shape=box" + ", style=dashed" * (node.symbols != 1)
        statements.append(f"n{number} [{text}{shape}]")
        if node.path:
            statements.append(f"n{numbers[node.path[:-1]]} -> n{number} [{label(node.path[-1])}]")
    return digraph("huffman", statements)
