"""What networks need of torch's global state: a device, its memory, and plain arithmetic."""

import contextlib
import gc
import logging
from collections.abc import Iterator
from typing import Any

import torch

from layscore.runtime.kernels import lacks_bfloat16
from layscore.runtime.runtime import Runtime, cuda_fault

log = logging.getLogger(__name__)


def announce_device(runtime: Runtime) -> None:
    if runtime.choose_device() == "cuda":
        log.info("Device: cuda (%s), %s", torch.cuda.get_device_name(), runtime.precision)
        return
    log.info("Device: cpu (%d threads), %s", torch.get_num_threads(), runtime.precision)
    if runtime.device == "auto":
        log.warning("No GPU was found, so the models run on the CPU, which is much slower.")
        if torch.backends.cuda.is_built():
            log.warning("The cause: %s", cuda_fault())
    if runtime.precision == "bf16" and lacks_bfloat16():
        log.warning("This processor has no bfloat16 instructions: --precision fp32 is much faster.")


def release_memory() -> None:
    """Let go of the last model before the next one loads."""
    gc.collect()
    torch.cuda.empty_cache()


@contextlib.contextmanager
def inference(device: torch.device) -> Iterator[None]:
    """Set aside the gradients, autocast, TF32 and defaults of a calling program."""
    libraries: Any = torch.backends
    with contextlib.ExitStack() as restore:
        restore.enter_context(torch.inference_mode())
        restore.enter_context(torch.autocast(device.type, enabled=False))
        restore.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        for products in (libraries.cuda.matmul, libraries.mkldnn.matmul):
            if products.fp32_precision not in ("none", "ieee"):
                restore.callback(setattr, products, "fp32_precision", products.fp32_precision)
                products.fp32_precision = "ieee"
        if torch.get_default_device().type != "cpu":
            restore.enter_context(torch.device("cpu"))
        yield
