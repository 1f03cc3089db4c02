# For type checkers, which cannot follow the lazy loading in __init__.py.

from huffpack.codes.classic import block_code_lengths, fano_code, fixed_code, shannon_code
from huffpack.report.analysis import analyze, analyze_file
from huffpack.report.codetable import code_html
from huffpack.report.columns import ColumnRow, ColumnsReport, PairRow, analyze_columns
from huffpack.report.explanation import Explanation, explain
from huffpack.report.inputs.sentences import hold_out
from huffpack.report.inputs.weights import load_weights, parse_weights
from huffpack.report.inputs.weighttable import WeightTable
from huffpack.report.overview import Overview
from huffpack.report.perplexity import PerplexityReport, score_models
from huffpack.report.profiling import Profile, Region, profile, profile_file
from huffpack.report.render.symbolrows import SymbolRow
from huffpack.report.results import Comparison, Report, build_report
from huffpack.report.tensortable import TensorRow

__all__ = [
    "ColumnRow",
    "ColumnsReport",
    "Comparison",
    "Explanation",
    "Overview",
    "PairRow",
    "PerplexityReport",
    "Profile",
    "Region",
    "Report",
    "SymbolRow",
    "TensorRow",
    "WeightTable",
    "analyze",
    "analyze_columns",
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
