"""Measures of information, their estimates from data, and n-gram language models."""

from huffpack.info.context import (
    context_entropies,
    context_entropy,
    entropy_rate,
    vocabulary_entropy,
    vocabulary_perplexity,
)
from huffpack.info.continuous import differential_entropy, entropy_power, gaussian_entropy
from huffpack.info.counter import NgramCounter
from huffpack.info.counting import counts, window_counts
from huffpack.info.estimates import Estimate, estimate_entropy
from huffpack.info.evaluation import Comparison, Evaluation
from huffpack.info.measures import (
    conditional_entropy,
    cross_entropy,
    distribution_perplexity,
    entropy,
    joint_entropy,
    js_divergence,
    kl_divergence,
    mutual_information,
    perplexity,
    surprisal,
)
from huffpack.info.model import NgramModel, SmoothingWarning
from huffpack.info.tally import Counts
from huffpack.info.weights import Weights, read_weights

__all__ = [
    "Comparison",
    "Counts",
    "Estimate",
    "Evaluation",
    "NgramCounter",
    "NgramModel",
    "SmoothingWarning",
    "Weights",
    "conditional_entropy",
    "context_entropies",
    "context_entropy",
    "counts",
    "cross_entropy",
    "differential_entropy",
    "distribution_perplexity",
    "entropy",
    "entropy_power",
    "entropy_rate",
    "estimate_entropy",
    "gaussian_entropy",
    "joint_entropy",
    "js_divergence",
    "kl_divergence",
    "mutual_information",
    "perplexity",
    "read_weights",
    "surprisal",
    "vocabulary_entropy",
    "vocabulary_perplexity",
    "window_counts",
]
