"""Turns torch tensors into numpy arrays and back, without copying. torch is imported only to make a tensor.

A type that numpy lacks, such as bfloat16, has the same name in torch and in ml_dtypes. It crosses as integers.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from huffpack.compression.arrays.note import named_type, type_name
from huffpack.loading import require

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NUMPY_KINDS = ("bool", "complex64", "complex128", "float16", "float32", "float64")
_SHARED_TYPES = {*_NUMPY_KINDS, *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64))}


def wants_torch(framework: str) -> bool:
    """The names are those of safetensors."""
    if framework in ("np", "numpy"):
        return False
    if framework not in ("pt", "torch", "pytorch"):
        raise ValueError(f"framework must be 'np' or 'pt', not {framework!r}")
    require("torch", "torch")
    return True


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def torch_type_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def check_dense(tensor: Any, what: str = "the tensor") -> None:
    """TypeError unless the tensor is nothing but its elements."""
    if tensor.is_meta:
        raise TypeError(f"{what} is on the meta device, and has no values")
    if tensor.is_quantized:
        raise TypeError(f"{what} is quantized, and would lose its scale; store its .int_repr() and its parameters")
    if tensor.is_nested or tensor.layout is not sys.modules["torch"].strided:
        raise TypeError(f"{what} is sparse or nested; store its parts, or make it dense")


def bits_of(tensor: Any) -> NDArray[Any]:
    """The elements, in main memory: as they are if numpy has their type, and else as integers of the same size."""
    tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
    if torch_type_name(tensor) not in _SHARED_TYPES:
        tensor = tensor.view(getattr(sys.modules["torch"], f"int{8 * tensor.element_size()}"))
    array: NDArray[Any] = tensor.numpy()
    return array


def as_array(tensor: Any) -> NDArray[Any]:
    check_dense(tensor)
    if (name := torch_type_name(tensor)) in _SHARED_TYPES:
        return bits_of(tensor)
    try:
        dtype = named_type(name)
    except ValueError:
        raise TypeError(f"no array has the type {tensor.dtype}; view the tensor as integers") from None
    return bits_of(tensor).view(dtype)


def writable_array(tensor: Any) -> NDArray[Any]:
    """An array through which the tensor itself is changed."""
    if tensor.requires_grad or tensor.device.type != "cpu" or tensor.is_conj() or tensor.is_neg():
        raise TypeError("out must be a plain tensor in main memory that needs no gradient; of a parameter, pass .data")
    return as_array(tensor)


def as_tensor(array: NDArray[Any], element: str | None = None) -> Any:
    """`element` names the type of the tensor, if the array only holds its bits."""
    torch = sys.modules["torch"]
    if element is None:
        if array.dtype.type.__module__ != "ml_dtypes":
            return torch.from_numpy(array if array.dtype.isnative else array.astype(array.dtype.newbyteorder()))
        element = type_name(array.dtype)
    if not isinstance(dtype := getattr(torch, element, None), torch.dtype):
        raise TypeError(f"torch {torch.__version__} has no type {element}")
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(dtype)
