"""The perplexity of n-gram models on held-out text, order by order."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.info.language.evaluation import MIN_SENTENCES, Evaluation, Improvement, uniform_baseline
from huffpack.info.language.model import NgramModel, SmoothingWarning, fallback_note
from huffpack.report.render.document import Block, Heading, Paragraph, Table, counted
from huffpack.report.render.figures import BLUE, GREY, Picture
from huffpack.report.render.renderable import Renderable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Score(NamedTuple):
    """One model's result. Order 0 is the uniform baseline."""

    order: int
    evaluation: Evaluation
    against_previous: Improvement | None
    fallback_orders: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return ("uniform", "unigram")[self.order] if self.order < 2 else f"{self.order}-gram"

    @property
    def verdict(self) -> str | None:
        if self.against_previous is None:
            return None
        if not self.against_previous.significant:
            return "not clear"
        return "better" if self.against_previous.saving > 0 else "worse"

    def to_dict(self) -> dict[str, Any]:
        figures = {field.name: getattr(self.evaluation, field.name) for field in fields(Evaluation) if field.repr}
        return {
            "name": self.name,
            "order": self.order,
            **figures,
            "fallback_orders": self.fallback_orders,
            "against_previous": self.against_previous and {**self.against_previous._asdict(), "verdict": self.verdict},
        }


@dataclass(frozen=True)
class PerplexityReport(Renderable):
    """Models of rising order on the same sentences, each compared with the one before."""

    title: str
    scores: tuple[Score, ...]
    model: NgramModel
    """That of the highest order."""
    generated: tuple[str, ...] = ()
    """Sentences that were drawn from it."""

    @cached_property
    def best(self) -> Score | None:
        """The last model to clearly beat the best before it; None if the test sentences are too few to tell."""
        best = self.scores[0]
        for previous, score in pairwise(self.scores):
            comparison = score.against_previous if previous is best else score.evaluation.compare(best.evaluation)
            if comparison and comparison.significant and comparison.saving > 0:
                best = score
        return best if best.evaluation.sentences >= MIN_SENTENCES else None

    def to_dict(self) -> dict[str, Any]:
        """The figures of the highest order, and under "models" those of every order."""
        highest = self.scores[-1].to_dict()
        del highest["name"], highest["against_previous"]
        return {
            "title": self.title,
            **highest,
            "best_order": self.best and self.best.order,
            "models": [score.to_dict() for score in self.scores],
            **({"generated": self.generated} if self.generated else {}),
        }

    def records(self) -> list[dict[str, Any]]:
        records = [score.to_dict() for score in self.scores]
        for record in records:
            del record["fallback_orders"]
            record |= record.pop("against_previous") or {}
        return records

    def blocks(self) -> list[Block]:
        header = ["", "perplexity", "known only", "bits/token", "saved", "95 % interval", ""]
        blocks: list[Block] = [
            Heading(self.title),
            Paragraph(self._test_text()),
            Table(header, [_row(score) for score in self.scores], "lrrrrrl"),
            Paragraph("saved: bits a token against the row above, by a paired bootstrap over sentences", self._notes()),
        ]
        if self.generated:
            first, *others = self.generated
            blocks += [Heading(f"Drawn from the {self.scores[-1].name} model"), Paragraph(first, others)]
        return blocks

    def _test_text(self) -> str:
        test = self.scores[0].evaluation
        return (
            f"{counted(test.tokens, 'token')} in {counted(test.sentences, 'sentence')}, {test.unknown:,} unknown "
            f"({100 * test.unknown_rate:.2f} %); vocabulary of {test.vocabulary_size:,}"
        )

    def _notes(self) -> list[str]:
        if self.best is None:
            notes = [f"Fewer than {MIN_SENTENCES} test sentences cannot tell models apart."]
        elif self.best is self.scores[-1]:
            notes = [f"The {self.best.name} model is the best of these."]
        else:
            notes = [f"No higher order is clearly better than the {self.best.name} model."]
        if orders := sorted({order for score in self.scores for order in score.fallback_orders}):
            notes.append(f"Note: {fallback_note(orders)}.")
        return notes

    def pictures(self) -> list[Picture]:
        breadth = min(13.0, max(6.0, 0.8 * len(self.scores)))
        return [Picture("Perplexity on the test text (lower is better)", (breadth, 3.8), self._draw, "perplexity")]

    def _draw(self, axes: "Axes") -> None:
        perplexities = [score.evaluation.perplexity for score in self.scores]
        colours = [GREY if score.order < 2 else BLUE for score in self.scores]
        bars = axes.bar([score.name for score in self.scores], [p - 1 for p in perplexities], 0.65, 1, color=colours)
        axes.bar_label(bars, [_figure(p) for p in perplexities], padding=2)
        axes.set_yscale("log")
        axes.set_ylim(1, max(10, min(max(perplexities), 1e250) ** 1.1))
        axes.yaxis.set_major_formatter("{x:,.6g}")
        axes.minorticks_off()
        axes.grid(axis="y")
        axes.set_ylabel("perplexity, on a log scale")
        axes.set_xlabel(self._test_text().replace("; ", "\n"))


def _figure(perplexity: float) -> str:
    return f"{perplexity:,.2f}" if perplexity < 1e9 else f"{perplexity:.3g}"


def _row(score: Score) -> list[str]:
    result, change = score.evaluation, score.against_previous
    row = [score.name, _figure(result.perplexity), _figure(result.perplexity_known), f"{result.cross_entropy:.3f}"]
    if change is None:
        return [*row, "", "", ""]
    interval = f"{change.low:.3f} to {change.high:.3f}" if result.sentences >= MIN_SENTENCES else ""
    return [*row, f"{change.saving:.3f}", interval, score.verdict or ""]


def score_models(
    models: Iterable[NgramModel], test: Iterable[Iterable[Any]], title: str = "Held-out perplexity"
) -> PerplexityReport:
    """Evaluates models with one vocabulary, such as those of `NgramModel.fit_orders`, beside the uniform baseline."""
    sentences = list(test) if isinstance(test, Iterator) else test
    scores: list[Score] = []
    with warnings.catch_warnings(action="ignore", category=SmoothingWarning):  # the report says it instead
        for model in models:
            result = model.evaluate(sentences)
            scores = scores or [Score(0, uniform_baseline(result), None)]
            scores.append(Score(model.order, result, result.compare(scores[-1].evaluation), model.fallback_orders))
    if not scores:
        raise ValueError("there are no models to evaluate")
    return PerplexityReport(title, tuple(scores), model)
