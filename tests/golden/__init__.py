"""Frozen archives. They pin what must decode and what must not, whatever the encoder emits today.

Each folder here holds NAME.huff files and a manifest.json that says what each one is. A good archive's entry gives the
size and SHA-256 of its content; a bad one's gives a pattern that huffpack's error matches. Add to them with `freeze`,
and never change one: users hold archives like it. An entry with a "base" is decoded against that file beside it.
"""

import hashlib
import json
from pathlib import Path

ROOT = Path(__file__).parent


def fingerprint(content):
    return {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def entries():
    """Every archive's entry, by "folder/NAME"."""
    return {
        f"{manifest.parent.name}/{name}": entry
        for manifest in sorted(ROOT.glob("*/manifest.json"))
        for name, entry in json.loads(manifest.read_bytes()).items()
    }


def load(name):
    return (ROOT / f"{name}.huff").read_bytes()


def base_of(name):
    """The content of the archive's base, or None."""
    base = entries()[name].get("base")
    return base and (ROOT / name).with_name(base).read_bytes()


def freeze(name, archive, about, *, content=None, error=None, base=None):
    """Adds `archive` as "folder/NAME": a good one with its `content`, or a bad one with the pattern of its `error`."""
    path = ROOT / f"{name}.huff"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(archive)
    manifest = path.with_name("manifest.json")
    known = json.loads(manifest.read_bytes()) if manifest.exists() else {}
    known[path.stem] = {"about": about} | (fingerprint(content) if error is None else {"error": error})
    known[path.stem] |= {"base": base} if base else {}
    lines = [f"  {json.dumps(key)}: {json.dumps(known[key])}" for key in sorted(known)]
    manifest.write_text("{\n" + ",\n".join(lines) + "\n}\n")
