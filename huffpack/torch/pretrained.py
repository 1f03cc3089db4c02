"""Loads a compressed Hugging Face folder through the public arguments of transformers.

The weights go from their archives to `state_dict=`. transformers reads settings only from files, so those small ones
are restored to a temporary folder.
"""

from __future__ import annotations

import copy
import errno
import io
import os
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from huffpack.compression.bases.files import SUFFIX, Base, open_base
from huffpack.compression.files.whole import decompress_file
from huffpack.compression.models.folders import archive_of, find_shards, original_names
from huffpack.compression.models.tensorfile import TensorFile
from huffpack.loading import load_module

if TYPE_CHECKING:
    from _typeshed import StrOrBytesPath

_MODEL_FILES = ("config.json", ".py")
_TOKENIZER_FILES = (".json", ".py", ".txt", ".model", ".jinja", ".tiktoken", ".spm", ".codes", ".vocab", ".bpe")
_TEMPLATE_FOLDER = "additional_chat_templates"

_NOT_FOR_THE_CONFIG = ("dtype", "torch_dtype", "quantization_config", "generation_config", "trust_remote_code")
"""A config would take these for overrides of its own fields."""


def from_pretrained(
    model_class: Any, folder: StrOrBytesPath, *, base: StrOrBytesPath | None = None, **options: Any
) -> Any:
    """What `model_class.from_pretrained(folder, **options)` would give if the folder were not compressed.

    The class may be that of a model, an Auto class, or that of a tokenizer, a processor or a config.
    `base` is the folder or the file that the folder was compressed against, if any.
    """
    transformers = load_module("transformers")
    path = Path(os.fsdecode(folder), options.pop("subfolder", ""))
    is_model = issubclass(model_class, transformers.PreTrainedModel) or model_class.__name__.startswith("AutoModel")
    with tempfile.TemporaryDirectory(prefix="huffpack-") as temporary, open_base(base) as opened:
        settings = Path(temporary)
        _restore_settings(path, opened, settings, _MODEL_FILES if is_model else _TOKENIZER_FILES)
        if is_model:
            result = _load_model(transformers, model_class, path, opened, settings, options)
        else:
            result = model_class.from_pretrained(temporary, **options)
    loaded = result[0] if isinstance(result, tuple) else result  # as with output_loading_info=True
    for part in loaded, getattr(loaded, "config", None), getattr(loaded, "tokenizer", None):
        if hasattr(part, "name_or_path"):
            part.name_or_path = os.fsdecode(folder)  # type: ignore[union-attr]
    return result


def _restore_settings(folder: Path, base: Base | None, target: Path, endings: tuple[str, ...]) -> None:
    for name in original_names(folder):
        if name == _TEMPLATE_FOLDER:
            (target / name).mkdir()
            _restore_settings(folder / name, base, target / name, endings)
        elif name.endswith(endings) and archive_of(folder / name).is_file():
            decompress_file(archive_of(folder / name), target / name, base=base)
        elif name.endswith(endings) and (folder / name).is_file():
            shutil.copyfile(folder / name, target / name)


def _load_model(
    transformers: Any, model_class: Any, folder: Path, base: Base | None, settings: Path, options: dict[str, Any]
) -> Any:
    config = options.pop("config", None)
    has_settings = (settings / "config.json").exists()
    if config is None and not has_settings:
        raise FileNotFoundError(errno.ENOENT, f"the folder has no config.json or config.json{SUFFIX}", str(folder))
    variant, use_safetensors = options.pop("variant", None), options.pop("use_safetensors", None)
    kept = {name: options.pop(name) for name in _NOT_FOR_THE_CONFIG if name in options}
    trust = {"trust_remote_code": kept.get("trust_remote_code")}
    if not isinstance(config, transformers.PretrainedConfig):
        reader = getattr(model_class, "config_class", None)
        config, options = (reader or transformers.AutoConfig).from_pretrained(
            config or settings, return_unused_kwargs=True, **options, **({} if reader else trust)
        )
        options.pop("name_or_path", None)
    if not issubclass(model_class, transformers.PreTrainedModel):
        # An Auto class takes no weights without a path. A model that has no memory shows which class it would pick.
        with torch.device("meta"):
            picked = model_class.from_config(copy.deepcopy(config), **trust)
        model_class = type(picked)
        if type(picked.config) is not type(config):  # the part for text of a model that also sees
            config = picked.config
    if kept.get("generation_config") is None and has_settings:
        kept["generation_config"] = _generation_config(transformers, settings)
    weights = _read_weights(folder, base, variant, use_safetensors)
    return model_class.from_pretrained(None, config=config, state_dict=weights, **options, **kept)


def _generation_config(transformers: Any, settings: Path) -> Any:
    if (settings / "generation_config.json").exists():
        return transformers.GenerationConfig.from_pretrained(settings)
    # Older models keep these settings among the others, and a config object drops them.
    return transformers.GenerationConfig.from_pretrained(settings, "config.json", _from_model_config=True)


def _read_weights(folder: Path, base: Base | None, variant: str | None, use_safetensors: bool | None) -> dict[str, Any]:
    shards = {} if use_safetensors is False else find_shards(folder, base, variant=variant)
    if not shards and not use_safetensors and (pickled := find_shards(folder, base, "pytorch_model.bin", variant)):
        return {name: tensor for archive in pickled for name, tensor in _read_pickled(archive, base).items()}
    if not shards:
        wanted = f"model.safetensors{SUFFIX}, pytorch_model.bin{SUFFIX} or index of shards"
        raise FileNotFoundError(errno.ENOENT, f"the folder has no {wanted} that suits the options", str(folder))
    with TensorFile(folder, base=base, framework="pt", _shards=shards) as tensors:
        return dict(tensors.read_all())


def _read_pickled(archive: Path, base: Base | None) -> dict[str, Any]:
    decompress_file(archive, restored := io.BytesIO(), base=base)
    restored.seek(0)
    return dict(torch.load(restored, map_location="cpu", weights_only=True))
