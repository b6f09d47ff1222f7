"""How scores are computed on this machine, as opposed to what they mean."""

import ctypes
import functools
import platform
from dataclasses import dataclass, field

from layscore.errors import SetupError
from layscore.runtime.cache import Cache
from layscore.runtime.downloads import first_line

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
        if self.device == "cuda" and (fault := cuda_fault()):
            raise SetupError(f"CUDA was asked for, but {fault} Or use --device cpu.")

    def choose_device(self) -> str:
        self.require_device()
        return "cpu" if self.device == "cpu" or cuda_fault() else "cuda"


@functools.cache
def cuda_fault() -> str | None:
    """Why CUDA cannot run. A card that the build has no code for shows only in a computation."""
    import torch

    try:
        torch.ones(1, device="cuda").add(1).item()
    except (AssertionError, RuntimeError) as error:
        if "out of memory" not in str(error):  # it may be free by the time that a model loads
            return (
                f"torch {torch.__version__} finds no GPU that it can use ({first_line(error)}). "
                "Check the NVIDIA driver, and that this build of torch suits it and the card."
            )
    return None


def reuse_freed_memory() -> None:
    """glibc returns each layer's buffers to the system, which must then zero them again.

    This lasts for the process, so only our own programs call it, and never the library.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 512 * 2**20)
