# For type checkers, which cannot follow the lazy loading in __init__.py.

from huffpack.codes.classic import block_code_lengths, fano_code, fixed_code, shannon_code, shannon_fano_elias_code
from huffpack.report.analysis import analyze, analyze_file
from huffpack.report.checking import CodeCheck, check_code
from huffpack.report.codetable import code_html
from huffpack.report.columns import ColumnRow, ColumnsReport, PairRow, analyze_columns
from huffpack.report.explanation import Explanation, explain
from huffpack.report.inputs.sentences import hold_out
from huffpack.report.inputs.transitions import load_transitions
from huffpack.report.inputs.weights import load_weights, parse_weights
from huffpack.report.inputs.weighttable import WeightTable
from huffpack.report.markov import MarkovExplanation, explain_markov
from huffpack.report.overview import Overview
from huffpack.report.perplexity import PerplexityReport, score_models
from huffpack.report.profiling import Profile, Region, profile, profile_file
from huffpack.report.render.symbolrows import SymbolRow
from huffpack.report.results import Comparison, Report, build_report
from huffpack.report.tensortable import TensorRow

__all__ = [
    "CodeCheck",
    "ColumnRow",
    "ColumnsReport",
    "Comparison",
    "Explanation",
    "MarkovExplanation",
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
    "check_code",
    "code_html",
    "explain",
    "explain_markov",
    "fano_code",
    "fixed_code",
    "hold_out",
    "load_transitions",
    "load_weights",
    "parse_weights",
    "profile",
    "profile_file",
    "score_models",
    "shannon_code",
    "shannon_fano_elias_code",
]
