"""Measures of information, their estimates from data, and n-gram language models."""

from huffpack.info.counting import counts, window_counts
from huffpack.info.measures import (
    conditional_entropy,
    cross_entropy,
    distribution_perplexity,
    entropy,
    joint_entropy,
    js_divergence,
    kl_divergence,
    mutual_information,
    surprisal,
)
from huffpack.info.tally import Counts
from huffpack.info.weights import Weights, read_weights

__all__ = [
    "Counts",
    "Weights",
    "conditional_entropy",
    "counts",
    "cross_entropy",
    "distribution_perplexity",
    "entropy",
    "joint_entropy",
    "js_divergence",
    "kl_divergence",
    "mutual_information",
    "read_weights",
    "surprisal",
    "window_counts",
]
