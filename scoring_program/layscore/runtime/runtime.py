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

    build = f"torch {torch.__version__}"
    if not torch.backends.cuda.is_built():
        return f"{build} finds no GPU, as it was built without CUDA. Install a CUDA build."
    build += f" (CUDA {torch.version.cuda})"
    try:
        torch.cuda.init()
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        reason = first_line(error)
        if "out of memory" in reason:
            return None  # the GPU works, and may be free by the time that a model loads
        if "too old" in reason or "driver version is insufficient" in reason:
            return f"the NVIDIA driver is too old for {build}. Update it, or take an older build."
        if "no kernel image" in reason:
            capability = "{}{}".format(*torch.cuda.get_device_capability())
            return (
                f"the {torch.cuda.get_device_name()} (sm_{capability}) is too old or too new for "
                f"{build}, which has {' '.join(torch.cuda.get_arch_list())}. Take another build."
            )
        return f"{build} finds no GPU ({reason}). Check the driver, and that the GPU is visible."
    return None


def reuse_freed_memory() -> None:
    """glibc returns each layer's buffers to the system, which must then zero them again.

    This lasts for the process, so only our own programs call it, and never the library.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 512 * 2**20)
