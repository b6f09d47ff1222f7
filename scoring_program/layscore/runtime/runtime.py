"""How scores are computed on this machine, as opposed to what they mean."""

from __future__ import annotations

import ctypes
import platform
from dataclasses import dataclass, field

from layscore.errors import SetupError
from layscore.runtime.cache import Cache

DEVICES = ("auto", "cpu", "cuda")
PRECISIONS = ("fp32", "bf16")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # glibc's malloc.h


@dataclass(frozen=True)
class Runtime:
    device: str = "auto"
    precision: str = "fp32"
    cache: Cache = field(default_factory=lambda: Cache(None))

    def __post_init__(self) -> None:
        for value, allowed in ((self.device, DEVICES), (self.precision, PRECISIONS)):
            if value not in allowed:
                raise SetupError(f"{value!r} is not one of {', '.join(allowed)}.")

    def require_device(self) -> None:
        """Fail now, and not at the first model, if CUDA was asked for and cannot run."""
        if self.device == "cuda":
            from layscore.runtime.devices import choose_backend

            choose_backend(self)


def reuse_freed_memory() -> None:
    """glibc returns each layer's buffers to the system, which must then zero them again.

    This lasts for the process, so only our own programs call it, and never the library.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 512 * 2**20)
