"""How scores are computed on this machine, as opposed to what they mean."""

import ctypes
import functools
import platform
import re
from dataclasses import dataclass, field
from typing import Any

from layscore.errors import SetupError
from layscore.runtime.cache import Cache
from layscore.runtime.downloads import first_line

_DEVICE = r"(cpu|cuda(:\d+)?)"
PRECISIONS = ("fp32", "bf16")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # glibc's malloc.h


@dataclass(frozen=True)
class Runtime:
    device: Any = "auto"  # a name or a torch.device, or several; then their names, with commas
    precision: str = "fp32"
    cache: Cache = field(default_factory=lambda: Cache(None))

    def __post_init__(self) -> None:
        given = self.device if isinstance(self.device, list | tuple) else [self.device]
        object.__setattr__(self, "device", ",".join(map(str, given)).replace(" ", "").lower())
        if not re.fullmatch(f"auto|{_DEVICE}(,{_DEVICE})*", self.device):
            raise SetupError(
                f"Give the device auto, cpu, cuda or cuda:0,cuda:1, not {self.device}."
            )
        if self.precision not in PRECISIONS:
            raise SetupError(f"{self.precision!r} is not one of {', '.join(PRECISIONS)}.")

    def require_device(self) -> None:
        """Fail now, and not at the first model, if CUDA was asked for and cannot run."""
        if (first := self.device.partition(",")[0]).startswith("cuda") and cuda_fault(first):
            raise SetupError(f"{first} was asked for, but {cuda_fault(first)} Or use --device cpu.")

    def choose_device(self) -> str:
        """For this process: of several, the first."""
        self.require_device()
        if self.device == "auto":
            return "cpu" if cuda_fault("cuda") else "cuda"
        return str(self.device.partition(",")[0])


@functools.cache
def cuda_fault(device: str) -> str | None:
    """Why CUDA cannot run. A card that the build has no code for shows only in a computation."""
    import torch

    try:
        torch.ones(1, device=device).add(1).item()
    except (AssertionError, RuntimeError) as error:
        if not is_gpu_full(error):  # it may be free by the time that a model loads
            return (
                f"torch {torch.__version__} finds no GPU that it can use ({first_line(error)}). "
                "Check the NVIDIA driver, and that this build of torch suits it and the card."
            )
    return None


def is_gpu_full(error: Exception) -> bool:
    """torch's allocator, CUDA itself, cuBLAS and cuDNN each say so in their own way."""
    words = r"OutOfMemory|out of memory|ALLOC(ATION)?_FAILED|CUBLAS_STATUS_NOT_INITIALIZED"
    return bool(re.search(words, repr(error)))


def reuse_freed_memory() -> None:
    """glibc returns each layer's buffers to the system, which must then zero them again.

    This lasts for the process, so only our own programs call it, and never the library.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 512 * 2**20)
