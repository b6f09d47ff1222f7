"""Running a network on a device: its type, its matrix kernels, and torch's global state."""

import contextlib
import functools
import gc
import itertools
import logging
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from layscore.runtime.runtime import Runtime, cuda_fault

log = logging.getLogger(__name__)

_LARGE_ATTENTION = 200 * 200  # below this many scores, one fused call beats a call per head


def announce_device(runtime: Runtime) -> None:
    if (device := runtime.choose_device()) != "cpu":
        log.info("Device: %s, %s", torch.cuda.get_device_name(device), runtime.precision)
        return
    log.info("Device: cpu (%d threads), %s", torch.get_num_threads(), runtime.precision)
    if runtime.device == "auto":
        log.warning("No GPU was found, so the models run on the CPU, which is much slower.")
        if torch.backends.cuda.is_built():
            log.warning("The cause: %s", cuda_fault("cuda"))
    if runtime.precision == "bf16" and lacks_bfloat16():
        log.warning("This processor has no bfloat16 instructions: --precision fp32 is much faster.")


def release_memory() -> None:
    """Let go of the last model before the next one loads."""
    gc.collect()
    torch.cuda.empty_cache()


@contextlib.contextmanager
def inference(device: torch.device) -> Iterator[None]:
    """Set aside the gradients, autocast, TF32 and defaults of a calling program."""
    top: Any = torch.backends
    with contextlib.ExitStack() as restore:
        restore.enter_context(torch.inference_mode())
        restore.enter_context(torch.autocast(device.type, enabled=False))
        restore.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        # A level shows its parent's setting unless it has its own. So go down from the top.
        for level in (top, top.cudnn, top.cuda.matmul, top.mkldnn.matmul):  # cudnn's is CUDA's
            if level.fp32_precision not in ("none", "ieee"):
                restore.callback(setattr, level, "fp32_precision", level.fp32_precision)
                level.fp32_precision = "ieee"
        if torch.get_default_device().type != "cpu":
            restore.enter_context(torch.device("cpu"))
        yield


def place(network: nn.Module, device: torch.device, dtype: torch.dtype) -> Any:
    """Ready a network for inference, with the faster kernel in its linear layers."""
    onednn = _takes_onednn(device, dtype)
    for layer in network.eval().requires_grad_(False).modules():
        if type(layer) is nn.Linear and (onednn or dtype != torch.float32):
            weight = layer.weight.to(dtype)
            if onednn:
                layer.forward = _OneDnnLinear(weight, layer.bias)  # type: ignore[assignment]
                weight = weight.new_empty(0)
            # A new parameter, as the old one may also be the table of embeddings.
            layer.weight = nn.Parameter(weight, requires_grad=False)
    if onednn:  # while any tensor points into the weights' file, all of it stays in memory
        for tensor in (*network.parameters(), *network.buffers()):
            tensor.data = tensor.data.clone()
    return network.to(device)


@contextlib.contextmanager
def autocast(device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """The same choices, for a call of a network that was placed."""
    with (
        torch.autocast(device.type, torch.bfloat16, dtype != torch.float32),
        _OneDnnAttention() if _takes_onednn(device, torch.float32) else contextlib.nullcontext(),
    ):
        yield


def lacks_bfloat16() -> bool:
    return {has for name, has in _processor().items() if name.endswith("bf16")} == {False}


def _takes_onednn(device: torch.device, dtype: torch.dtype) -> bool:
    return device.type == "cpu" and onednn_pays(dtype) and _onednn_works(dtype)


def onednn_pays(dtype: torch.dtype) -> bool:
    """In float32, torch's default BLAS is ahead, except where it leaves AMD's AVX-512 unused."""
    if dtype != torch.float32:
        return True
    intel = "Intel" in _processor().get("cpu_name", "")
    return not intel and torch.backends.cpu.get_cpu_capability() == "AVX512"


def _processor() -> dict[str, Any]:
    """Its name and instructions. Older releases of torch do not tell."""
    return dict(getattr(torch.cpu, "get_capabilities", dict)())


@functools.cache
def _onednn_works(dtype: torch.dtype) -> bool:
    """These operators are private to torch, so try them."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    values = (torch.arange(64 * 64).view(64, 64) % 3).to(dtype)
    try:
        linear = _OneDnnLinear(values, torch.ones(64, dtype=torch.float32))
        return all(torch.equal(linear(values), values @ values.T + 1) for _ in range(2))
    except (AttributeError, RuntimeError):
        return False


class _OneDnnLinear:
    """Packs its weight at the second call: a single use is not worth the copy from the file."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._weight, self._bias, self._calls = weight.contiguous(), bias, itertools.count(1)

    def __call__(self, x: Tensor) -> Any:
        if next(self._calls) == 2:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 1024)
        return _product(x.to(self._weight.dtype), self._weight, self._bias)


class _OneDnnAttention(TorchFunctionMode):
    """torch's attention multiplies with its default BLAS, and so has the same slow machines."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is scaled_dot_product_attention and len(args) == 3 and args[0].dim() == 4:
            q, k, v = args
            mask = kwargs.get("attn_mask")
            plain = q.shape[:2] == k.shape[:2] and q.shape[3] == v.shape[3]
            plain &= mask is None or mask.dtype == torch.bool
            if plain and q.shape[2] * k.shape[2] >= _LARGE_ATTENTION:
                if kwargs.get("is_causal"):
                    mask = torch.ones(q.shape[2], k.shape[2], dtype=torch.bool).tril_()
                scale = kwargs.get("scale") or q.shape[3] ** -0.5
                return _attend_by_head(q, k, v, mask, scale)
        return func(*args, **kwargs)


def _attend_by_head(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, scale: float) -> Tensor:
    """One head's scores stay in the processor's cache. They are too sensitive for bfloat16."""
    bias = None if mask is None else torch.where(mask, 0.0, -torch.inf).expand(*q.shape[:3], -1)
    mixed = torch.empty_like(q, dtype=v.dtype)
    for head in itertools.product(*map(range, q.shape[:2])):
        queries, keys, values = (part[head].float().contiguous() for part in (q, k, v))
        scores = _product(queries * scale, keys)
        if bias is not None:
            scores += bias[head]
        mixed[head] = _product(torch.softmax(scores, dim=1, out=scores), values.T)
    return mixed


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "none")
