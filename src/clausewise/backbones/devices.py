"""Where PyTorch computes, and in which precision it can."""

from typing import Any

import torch

from clausewise.core.errors import InputError
from clausewise.core.messages import argument


def choose_device(name: Any = "auto") -> torch.device:
    """The device that the user names. "auto" is a CUDA GPU when there is one."""
    if name is None or name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(f"{argument('device', name)} is not known. Give auto, cpu, cuda, or a GPU such as cuda:1.")
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        found = f"only {count}" if count else "no"
        raise InputError(f"{argument('device', name)} cannot be used: PyTorch finds {found} CUDA GPU. Leave it out.")
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device multiplies bfloat16 in hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    abilities = torch.cpu.get_capabilities()
    if abilities.get("bf16"):  # On ARM only oneDNN uses the instructions, and the macOS wheels lack it.
        return torch.backends.mkldnn.is_available()
    return any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
