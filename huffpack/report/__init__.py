"""Reports on data and codes, and how they are shown: as text, JSON, pictures and HTML.

Names load on first use, so that each command imports only what it needs.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from huffpack.report.analysis import analyze, analyze_file
    from huffpack.report.codetable import SymbolRow, code_html
    from huffpack.report.explanation import Explanation, explain
    from huffpack.report.inputs.weights import load_weights, parse_weights
    from huffpack.report.overview import Overview
    from huffpack.report.perplexity import PerplexityReport, score_models
    from huffpack.report.profiling import Profile, Region, profile, profile_file
    from huffpack.report.results import Comparison, Report, build_report
    from huffpack.report.rivals import block_code_lengths, fano_code, fixed_code, shannon_code
    from huffpack.report.sentences import hold_out
    from huffpack.report.tensortable import TensorRow
    from huffpack.report.weighttable import WeightTable

__all__ = [
    "Comparison",
    "Explanation",
    "Overview",
    "PerplexityReport",
    "Profile",
    "Region",
    "Report",
    "SymbolRow",
    "TensorRow",
    "WeightTable",
    "analyze",
    "analyze_file",
    "block_code_lengths",
    "build_report",
    "code_html",
    "explain",
    "fano_code",
    "fixed_code",
    "hold_out",
    "load_weights",
    "parse_weights",
    "profile",
    "profile_file",
    "score_models",
    "shannon_code",
]

_NAMES = {
    "analysis": "analyze analyze_file",
    "codetable": "SymbolRow code_html",
    "explanation": "Explanation explain",
    "overview": "Overview",
    "perplexity": "PerplexityReport score_models",
    "profiling": "Profile Region profile profile_file",
    "results": "Comparison Report build_report",
    "rivals": "block_code_lengths fano_code fixed_code shannon_code",
    "tensortable": "TensorRow",
    "sentences": "hold_out",
    "inputs.weights": "load_weights parse_weights",
    "weighttable": "WeightTable",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES.items():
            if name in names.split():
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
