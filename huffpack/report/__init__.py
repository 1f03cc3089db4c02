"""Reports on data and codes, and how they are shown: as text, JSON, pictures and HTML.

Names load on first use, so that each command imports only what it needs.
"""

from huffpack.loading import lazy_names

_NAMES = {
    "report.analysis": "analyze analyze_file",
    "report.columns": "ColumnRow ColumnsReport PairRow analyze_columns",
    "report.checking": "CodeCheck check_code",
    "report.codetable": "code_html",
    "report.render.symbolrows": "SymbolRow",
    "report.explanation": "Explanation explain",
    "codes.classic": "block_code_lengths fano_code fixed_code shannon_code shannon_fano_elias_code",
    "report.inputs.sentences": "hold_out",
    "report.inputs.transitions": "load_transitions",
    "report.inputs.weights": "load_weights parse_weights",
    "report.inputs.weighttable": "WeightTable",
    "report.markov": "MarkovExplanation explain_markov",
    "report.overview": "Overview",
    "report.perplexity": "PerplexityReport score_models",
    "report.profiling": "Profile Region profile profile_file",
    "report.results": "Comparison Report build_report",
    "report.tensortable": "TensorRow",
}

__getattr__, __all__ = lazy_names(__name__, _NAMES)


def __dir__() -> list[str]:
    return __all__
