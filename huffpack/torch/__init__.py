"""Saves and loads torch tensors and Hugging Face models, with no uncompressed copy on disk."""

from huffpack.loading import require

require("torch", "torch")
from huffpack.torch.files import load_file, save_file  # noqa: E402
from huffpack.torch.pretrained import from_pretrained  # noqa: E402

__all__ = ["from_pretrained", "load_file", "save_file"]
