"""Runs one target under atheris. `tests/fuzz/run` starts this with sanitized modules.

A Python exception or a slow input is saved and the run goes on; a sanitizer's report ends it. Time is CPU time, so
that a busy or suspended machine neither shortens a run nor passes for a hang.
"""

import argparse
import hashlib
import os
import random
import sys
import time
import traceback
import warnings
from importlib import import_module
from pathlib import Path

import atheris

from tests.fuzz import TARGETS
from tests.fuzz.support import swap_value

SLOW_SECONDS = 5
SETTINGS = [
    "-timeout=300",  # by the wall clock, so only for an input that never ends
    "-report_slow_units=300",
    "-malloc_limit_mb=512",
    "-rss_limit_mb=3072",
    "-detect_leaks=0",
    "-len_control=10",  # reach long inputs within minutes
    "-entropic_scale_per_exec_time=1",  # prefer quick ones
]


class Campaign:
    def __init__(self, check, folder, seconds):
        self.check, self.folder, self.seconds = check, folder, seconds
        self.start, self.executions, self.findings = time.process_time(), 0, set()

    def try_input(self, data):
        before = time.process_time()
        try:
            self.check(data)
            assert time.process_time() - before < SLOW_SECONDS, "a slow input"
        except Exception as error:
            self.record(data, error)
        self.executions += 1
        if (spent := time.process_time() - self.start) > self.seconds:
            print(f"{self.executions:,} executions in {spent / 60:.1f} CPU minutes, {len(self.findings)} findings")
            sys.stdout.flush()
            os._exit(bool(self.findings))

    def record(self, data, error):
        """Saves the first input that raises each type of exception at each line."""
        place = traceback.extract_tb(error.__traceback__)[-1]
        if (kind := (type(error), place.filename, place.lineno)) not in self.findings:
            self.findings.add(kind)
            path = self.folder / f"finding-{hashlib.sha1(data).hexdigest()}"
            path.write_bytes(data)
            print(f"FINDING {path}", *traceback.format_exception(error), sep="\n", flush=True)


def text_mutator(tokens):
    def mutate(data, max_size, seed):
        rng = random.Random(seed)
        return swap_value(rng, data, tokens)[:max_size] if rng.random() < 0.6 else atheris.Mutate(data, max_size)

    return mutate


def main():
    parser = argparse.ArgumentParser(prog="tests/fuzz/run", epilog="Other options go to libFuzzer.")
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time (default: %(default)s)")
    parser.add_argument("--folder", type=Path, required=True, help="keeps each target's corpus and findings")
    parser.add_argument("--replay", type=Path, help="check this one input")
    args, options = parser.parse_known_args()
    with atheris.instrument_imports(include=["huffpack"], enable_loader_override=False):
        target = import_module(f"tests.fuzz.{args.target}")
        seeds = list(target.seeds())
        warnings.simplefilter("error")
        if args.replay:
            return target.check(args.replay.read_bytes())
        for seed in seeds:  # huffpack imports lazily, and only what loads here is instrumented
            target.check(seed)

    folder = args.folder / args.target
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    if tokens := getattr(target, "TOKENS", ()):
        (folder / "tokens").write_text("".join('"\\x' + token.hex(" ").replace(" ", "\\x") + '"\n' for token in tokens))
        options.insert(0, f"-dict={folder / 'tokens'}")
    settings = [f"-max_len={getattr(target, 'MAX_SIZE', 4096)}", f"-artifact_prefix={folder}/", *SETTINGS, *options]
    campaign = Campaign(target.check, folder, 60 * args.minutes)
    mutators = {"custom_mutator": text_mutator(tokens)} if tokens else {}
    atheris.Setup([sys.argv[0], *settings, str(corpus)], campaign.try_input, **mutators)
    return atheris.Fuzz()


main()
