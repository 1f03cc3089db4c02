"""from_pretrained against that of transformers, on tiny models. Skipped without torch or transformers."""

import json
import tempfile

import pytest

import huffpack
from huffpack.cli import main

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

IDS = torch.tensor([[1, 5, 9, 2, 7]])
SIZES = {
    "vocab_size": 200,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}


def tiny(kind="Llama", head="ForCausalLM", **options):
    torch.manual_seed(0)
    return getattr(transformers, kind + head)(getattr(transformers, f"{kind}Config")(**SIZES, **options))


def compressed(folder, *options):
    assert main(["-r", str(folder), "--output-dir", f"{folder}-packed", *options]) == 0
    return folder.with_name(f"{folder.name}-packed")


def aligned(model):
    """transformers maps its weights from the file at any offset, and the last bit of a sum can depend on that."""
    for parameter in model.parameters():
        parameter.data = parameter.data.clone()
    return model


def load_both(model_class, folder, **options):
    """Checks that the two models are the same, and returns ours."""
    theirs = aligned(model_class.from_pretrained(folder, **options))
    ours = huffpack.torch.from_pretrained(model_class, compressed(folder, "-f"), **options)
    assert (type(ours).__name__, ours.dtype, ours.training) == (type(theirs).__name__, theirs.dtype, False)
    assert torch.equal(ours(IDS)[0], theirs(IDS)[0])
    assert ours.config.to_diff_dict() == theirs.config.to_diff_dict()
    assert not ours.can_generate() or ours.generation_config == theirs.generation_config
    return ours


@pytest.mark.parametrize("model_class", ["AutoModelForCausalLM", "LlamaForCausalLM", "AutoModel"])
@pytest.mark.parametrize("shard_size", ["1GB", "15KB"])
def test_the_logits_are_the_same(tmp_path, model_class, shard_size):
    tiny().bfloat16().save_pretrained(tmp_path / "m", max_shard_size=shard_size)
    model = load_both(getattr(transformers, model_class), tmp_path / "m", dtype="auto")
    assert model.dtype == torch.bfloat16
    assert model.name_or_path == model.config.name_or_path == str(tmp_path / "m-packed")


def test_tied_weights_are_tied_and_the_model_trains_and_saves(tmp_path):
    tiny(tie_word_embeddings=True).save_pretrained(tmp_path / "m")
    model = load_both(transformers.AutoModelForCausalLM, tmp_path / "m")
    assert model.lm_head.weight is model.model.embed_tokens.weight
    model(IDS, labels=IDS).loss.backward()
    torch.optim.SGD(model.parameters(), 0.1).step()
    model.save_pretrained(tmp_path / "trained")
    assert torch.equal(aligned(type(model).from_pretrained(tmp_path / "trained"))(IDS).logits, model(IDS).logits)


def test_weights_that_transformers_rearranges(tmp_path):
    tiny("Mixtral", num_key_value_heads=2, num_local_experts=3).save_pretrained(tmp_path / "m")
    load_both(transformers.AutoModelForCausalLM, tmp_path / "m")


@pytest.mark.parametrize(
    "options", [{"dtype": torch.float16}, {"dtype": "auto"}, {"attn_implementation": "eager"}, {"rms_norm_eps": 0.5}]
)
def test_options_mean_the_same(tmp_path, options):
    tiny().save_pretrained(tmp_path / "m")
    model = load_both(transformers.AutoModelForCausalLM, tmp_path / "m", **options)
    assert model.config._attn_implementation == options.get("attn_implementation", "sdpa")


def test_a_new_head_a_variant_and_a_subfolder(tmp_path):
    tiny("Bert", "Model").save_pretrained(tmp_path / "m" / "encoder", variant="fp16", max_shard_size="40KB")
    options = {"subfolder": "encoder", "variant": "fp16"}
    load_both(transformers.AutoModel, tmp_path / "m", **options)
    model, info = huffpack.torch.from_pretrained(
        transformers.BertForTokenClassification,
        tmp_path / "m-packed",
        num_labels=5,
        output_loading_info=True,
        **options,
    )
    assert model(IDS).logits.shape[-1] == 5 and set(info["missing_keys"]) == {"classifier.weight", "classifier.bias"}


@pytest.mark.parametrize("place", ["generation_config.json", "config.json"])
def test_the_settings_for_generating_are_kept(tmp_path, place):
    tiny().save_pretrained(folder := tmp_path / "m")
    (folder / "generation_config.json").unlink()
    settings = json.loads((folder / place).read_text()) if place == "config.json" else {}
    (folder / place).write_text(json.dumps(settings | {"repetition_penalty": 1.7}))
    assert load_both(transformers.AutoModelForCausalLM, folder).generation_config.repetition_penalty == 1.7


def test_a_folder_with_only_pickled_weights(tmp_path):
    (model := tiny()).config.save_pretrained(tmp_path / "m")
    torch.save(model.state_dict(), tmp_path / "m" / "pytorch_model.bin")
    load_both(transformers.AutoModelForCausalLM, tmp_path / "m")
    with pytest.raises(FileNotFoundError, match="no model"):
        huffpack.torch.from_pretrained(transformers.AutoModel, tmp_path / "m-packed", use_safetensors=True)


def test_code_in_the_folder_runs_only_if_it_is_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr(transformers.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.syspath_prepend(tmp_path / "modules")
    model = tiny()
    model.config.auto_map = {"AutoModelForCausalLM": "own.Own"}
    model.save_pretrained(folder := tmp_path / "m")
    (folder / "own.py").write_text("from transformers import LlamaForCausalLM\nclass Own(LlamaForCausalLM): pass\n")
    for trusted, name in (False, "LlamaForCausalLM"), (True, "Own"):
        assert type(load_both(transformers.AutoModelForCausalLM, folder, trust_remote_code=trusted)).__name__ == name


def test_the_tokenizer_and_the_config_load_too(tmp_path):
    (folder := tmp_path / "m").mkdir()
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nsmall\nfile\n##s\n")
    transformers.BertConfig(**SIZES).save_pretrained(folder)
    packed = compressed(folder)
    assert huffpack.torch.from_pretrained(transformers.AutoTokenizer, packed).encode("small files") == [2, 5, 6, 7, 3]
    assert huffpack.torch.from_pretrained(transformers.AutoConfig, packed).hidden_size == 32


@pytest.mark.parametrize("base_form", ["plain", "compressed"])
def test_a_fine_tune_loads_with_its_base(tmp_path, base_form):
    (model := tiny()).save_pretrained(base := tmp_path / "base", max_shard_size="40KB")
    model.lm_head.weight.data *= 1.001
    model.save_pretrained(tmp_path / "m", max_shard_size="25KB")
    base = compressed(base) if base_form == "compressed" else base
    packed = compressed(tmp_path / "m", "--base", str(base))
    loaded = huffpack.torch.from_pretrained(transformers.AutoModelForCausalLM, packed, base=base)
    assert torch.equal(loaded(IDS).logits, model(IDS).logits)
    assert torch.equal(huffpack.torch.load_file(packed, base=base)["lm_head.weight"], model.lm_head.weight)
    with pytest.raises(huffpack.HuffpackError, match="base"):
        huffpack.torch.from_pretrained(transformers.AutoModelForCausalLM, packed)


def test_no_weights_reach_the_disk(tmp_path, monkeypatch):
    tiny().save_pretrained(tmp_path / "m", max_shard_size="30KB")
    packed, written = compressed(tmp_path / "m"), []
    before = set(tmp_path.rglob("*"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    class Watched(transformers.LlamaForCausalLM):
        def post_init(self):
            written.extend(path.name for path in set(tmp_path.rglob("*")) - before if path.is_file())
            super().post_init()

    huffpack.torch.from_pretrained(Watched, packed)
    assert sorted(written) == ["config.json", "generation_config.json"] and set(tmp_path.rglob("*")) == before


def test_what_is_missing_or_damaged_is_an_error(tmp_path):
    tiny().save_pretrained(tmp_path / "m")
    packed = compressed(tmp_path / "m")
    data = bytearray((weights := packed / "model.safetensors.huff").read_bytes())
    data[len(data) // 2] ^= 1
    weights.write_bytes(data)
    with pytest.raises(huffpack.HuffpackError):
        huffpack.torch.from_pretrained(transformers.AutoModel, packed)
    for name in "model.safetensors.huff", "config.json.huff":
        (packed / name).unlink()
        with pytest.raises(FileNotFoundError, match=name):
            huffpack.torch.from_pretrained(transformers.AutoModel, packed)
