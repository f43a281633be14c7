"""Other libraries' arrays, in the two forms that the native module reads."""

import sys
from typing import Any

import numpy as np


def exported(value: Any) -> object:
    """A DLPack capsule or a NumPy array, in the memory of `value` if that has any."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        # Its __dlpack__ takes several times as long, and refuses a model's parameters. DLPack has no lazy negation.
        return torch.to_dlpack(value) if not value.is_neg() else value.detach().resolve_neg().numpy().copy()
    return value.__dlpack__() if hasattr(value, "__dlpack__") else np.asarray(value)
