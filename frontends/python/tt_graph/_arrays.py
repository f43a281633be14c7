"""Other libraries' arrays as NumPy's, for the native module."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BFLOAT16 = np.dtype("V2")


def as_numpy(value: Any) -> NDArray[Any]:
    """Shares the memory of a PyTorch tensor, and of anything with DLPack or the buffer protocol."""
    torch = sys.modules.get("torch")
    array: NDArray[Any]
    if torch and isinstance(value, torch.Tensor):
        if value.dtype is torch.bfloat16:
            array = value.view(torch.int16).numpy().view(_BFLOAT16)
        else:
            array = (value.detach() if value.requires_grad else value).numpy()
    elif hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        array = np.from_dlpack(value)
    else:
        array = np.asarray(value)
    return array
