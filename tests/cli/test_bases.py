"""--base."""

import json
import os
import re

import pytest

from tests.compression.bases.versions import fine_tune, original
from tests.compression.containers.files import saved, weights
from tests.support import needs_links

OLD, NEW = saved(original()), saved(fine_tune(original()) | {"head": weights(5000)})


@pytest.fixture(autouse=True)
def versions(folder):
    for name, content in ("old", OLD), ("new", NEW):
        (folder / "run" / name).mkdir(parents=True)
        (folder / "run" / name / "model").write_bytes(content)
        (folder / "run" / name / "config.json").write_text(json.dumps({"name": name}))


def test_a_round_trip_and_what_each_command_says_without_the_base(cli, folder):
    assert cli("run/new/model --base run/old/model -o a.huff") == (0, b"", [])
    assert cli("-dc a.huff --base run/old") == (0, NEW, [])
    assert cli("-dc --recover a.huff --base run/old") == (0, NEW, [])
    assert cli("-t a.huff --base run/old/model")[0] == 0
    needed = f"needs its base, model ({len(OLD):,} bytes"
    assert needed in cli("-l a.huff")[1].decode()
    assert needed in cli("-lt a.huff --base run/old")[1].decode()
    for command in "-d", "-t", "--recover":
        status, _, (message,) = cli(f"{command} a.huff")
        assert (status, needed in message, message.endswith("name it with --base")) == (1, True, True)
        status, _, (message,) = cli(f"{command} a.huff --base run/new/model")
        assert (status, "wrong base" in message, "--recover" in message) == (1, True, False)
    assert not (folder / "a").exists()


def test_recovery_goes_on_past_a_damaged_block(cli, folder):
    archive = bytearray(cli("-c run/new/model --base run/old")[1])
    archive[len(archive) // 2] ^= 1
    (folder / "a.huff").write_bytes(archive)
    status, out, (message,) = cli("-dc --recover a.huff --base run/old")
    assert (status, "are lost" in message) == (1, True)
    assert out.startswith(NEW[:100_000])
    assert out.endswith(NEW[-100_000:])


def test_recovery_goes_on_past_a_damaged_part_of_the_base(cli, folder):
    assert cli("run/new/model --base run/old -o a.huff")[0] == 0
    for place in 100_000, len(OLD) - 100:
        (folder / "run/old/model").write_bytes(OLD[:place] + bytes([OLD[place] ^ 1]) + OLD[place + 1 :])
        status, out, (message,) = cli("-dc --recover a.huff --base run/old")
        first, last = (int(n.replace(",", "")) for n in re.search(r"original bytes (\S+) to (\S+)", message).groups())
        assert (status, "wrong base" in message, out) == (1, True, NEW[:first] + NEW[last + 1 :])
        assert last - first < 1 << 20


@pytest.mark.parametrize("base", ["run/old", "run/old/model", pytest.param("link", marks=needs_links)])
def test_a_base_inside_the_folder_survives(cli, folder, base):
    if base == "link":
        os.symlink("run/old/model", "link")
    assert cli(f"-rf --rm run --base {base}")[0] == 0
    assert sorted(os.listdir("run/new")) == ["config.json.huff", "model.huff"]
    assert os.path.getsize("run/new/model.huff") < len(NEW) / 3
    assert cli(f"-drf --rm run --base {base}")[0] == 0
    assert sorted(os.listdir("run/old")) == ["config.json", "model"]
    assert [(folder / "run" / name / "model").read_bytes() for name in ("old", "new")] == [OLD, NEW]


def test_a_base_that_is_named_as_input_or_output_survives(cli, folder):
    assert cli("--rm run/old/model --base run/old/model") == (
        0,
        b"",
        ["huffpack: run/old/model: kept: it belongs to the base"],
    )
    for line in "-df run/old/model.huff --base run/old/model", "-rf run/new --base run/old --output-dir run/old/inner":
        status, _, (message,) = cli(line)
        assert (status, "belongs to the base" in message) == (1, True)
    assert cli("analyze -f run/new/model --base run/old --html run/old/model")[0] == 1
    assert sorted(os.listdir("run/old")) == ["config.json", "model", "model.huff"]
    assert (folder / "run/old/model").read_bytes() == OLD


def test_analyze_shows_each_tensor_alone_and_given_the_base(cli):
    report = json.loads(cli("analyze --json run/new/model --base run/old")[1])
    assert report["base_size"] == len(cli("-c run/new/model --base run/old")[1])
    rows = {row["name"]: row for row in report["tensors"]}
    assert not rows["head"]["base_is_paired"]
    assert rows["head"]["base_entropy"] == rows["head"]["entropy"]
    embedding = rows["embedding"]
    assert embedding["base_entropy"] < embedding["base_achieved"] < embedding["base_entropy"] + 0.3
    assert embedding["base_achieved"] < embedding["entropy"] / 2
    same = json.loads(cli("analyze --json run/new/model --base run/new/model")[1])
    assert {row["base_entropy"] for row in same["tensors"]} == {0}
    assert "H given base" in cli("analyze run/new/model run/new/config.json --base run/old")[1].decode()


@needs_links
def test_snapshots_that_link_to_the_same_files(cli, folder):
    for snapshot, model in ("first", "old"), ("second", "new"):
        os.mkdir(snapshot)
        os.symlink(f"../run/{model}/model", f"{snapshot}/model")
        os.symlink("../run/old/model", f"{snapshot}/frozen")
    for base in "first", "first/frozen":
        assert cli(f"-rLf second --base {base} --output-dir out") == (0, b"", [])
        assert os.path.getsize("out/frozen.huff") < 1000
        assert cli(f"-drf out --base {base} --output-dir back") == (0, b"", [])
        assert [(folder / "back" / name).read_bytes() for name in ("frozen", "model")] == [OLD, NEW]
