"""Matrix products and attention, by the fastest exact route that torch has on this machine."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.weak import WeakTensorKeyDictionary

# Below this many query-key pairs, one fused call beats a call per head.
_LARGE_ATTENTION = 200 * 200
_SCORE_SHIFT = -56.0


@dataclass(frozen=True)
class Backend:
    """Where matrix products run and in which type. Sums and norms stay in float32."""

    device: torch.device
    dtype: torch.dtype
    _kept: WeakTensorKeyDictionary = field(default_factory=WeakTensorKeyDictionary)

    @property
    def onednn(self) -> bool:
        return self.device.type == "cpu" and _onednn_pays(self.dtype) and _onednn_works(self.dtype)

    @property
    def emulated(self) -> bool:
        """Whether the processor lacks instructions for the type, and so is slower than in fp32."""
        if self.device.type != "cpu" or self.dtype == torch.float32:
            return False
        features = torch.cpu.get_capabilities()
        return not any(present for name, present in features.items() if name.endswith("bf16"))

    def keep(self, weight: Tensor) -> Tensor:
        """A float32 copy on the device, so that the file can be released; one for tied weights."""
        if weight not in self._kept:
            self._kept[weight] = weight.detach().to(self.device, torch.float32, copy=True)
        copy: Tensor = self._kept[weight]
        return copy

    def ids(self, values: Sequence[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long).to(self.device, non_blocking=True)


def _onednn_pays(dtype: torch.dtype) -> bool:
    """In float32, torch's default BLAS is slightly ahead on Intel, and at half speed on AMD."""
    return dtype != torch.float32 or "Intel" not in torch.cpu.get_capabilities().get("cpu_name", "")


@functools.cache
def _onednn_works(dtype: torch.dtype) -> bool:
    """These operators are private, so try them."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    values = (torch.arange(64 * 64).view(64, 64) % 3).to(dtype)
    try:
        packed = torch.ops.mkldnn._reorder_linear_weight(values, 64)
        product = _onednn_product(values, packed, torch.ones(64))
        return torch.equal(product, functional.linear(values, values) + 1)
    except (AttributeError, RuntimeError):
        return False


def _onednn_product(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, then: str = "none"
) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, then, [], "none")
    return product


class Linear:
    """x @ weight.T + bias, optionally followed by GELU, in the backend's type."""

    def __init__(self, weight: Tensor, bias: Tensor, backend: Backend, gelu: bool = False) -> None:
        self._gelu, self._dtype, self._onednn = gelu, backend.dtype, backend.onednn
        self._weight = weight.detach().to(backend.device, backend.dtype)
        bias_type = torch.float32 if self._onednn else backend.dtype
        self._bias = bias.detach().to(backend.device, bias_type, copy=True)
        if self._onednn:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight.contiguous(), 1024)

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self._dtype)
        if self._onednn:
            return _onednn_product(x, self._weight, self._bias, "gelu" if self._gelu else "none")
        product = functional.linear(x, self._weight, self._bias)
        return functional.gelu(product) if self._gelu else product


def place(model: nn.Module, backend: Backend) -> Any:
    """Ready a model that transformers will run: on the device, with our kernel if it is faster."""
    if backend.onednn:
        for module in model.modules():
            if type(module) is nn.Linear:
                bias = torch.zeros(module.out_features) if module.bias is None else module.bias
                module.forward = Linear(module.weight, bias, backend)  # type: ignore[assignment]
    return model.to(backend.device)


@dataclass(frozen=True)
class Span:
    """The next `queries` rows attend to `keys` rows from `first_key` on."""

    queries: int
    first_key: int
    keys: int


def own_spans(queries: Sequence[int], keys: Sequence[int]) -> list[Span]:
    """Sequence i of the queries attends to sequence i of the keys."""
    starts = itertools.accumulate(keys, initial=0)
    return [Span(*span) for span in zip(queries, starts, keys, strict=False)]


def attend(
    q: Tensor, k: Tensor, v: Tensor, spans: Sequence[Span], backend: Backend, causal: bool = False
) -> Tensor:
    """Attention over unpadded sequences laid end to end, as (rows, heads, width); q is scaled."""
    out = torch.empty(q.shape, dtype=q.dtype, device=q.device)
    row = 0
    for (queries, keys), run in itertools.groupby(spans, lambda span: (span.queries, span.keys)):
        alike = list(run)
        by_head = backend.onednn and queries * keys >= _LARGE_ATTENTION
        for together in [[span] for span in alike] if by_head else [alike]:
            # Spans follow one another, so sequences of one shape are a batch without a copy.
            count, first = len(together), together[0].first_key
            rows, columns = slice(row, row + count * queries), slice(first, first + count * keys)
            row = rows.stop
            if by_head:
                _attend_by_head(q[rows], k[columns], v[columns], out[rows], causal)
                continue
            batch = [
                part.unflatten(0, (count, -1)).transpose(1, 2)
                for part in (q[rows], k[columns], v[columns])
            ]
            mixed = functional.scaled_dot_product_attention(
                batch[0], batch[1], batch[2], is_causal=causal, scale=1.0
            )
            out[rows].unflatten(0, (count, -1)).copy_(mixed.transpose(1, 2))
    return out.flatten(1)


def _attend_by_head(q: Tensor, k: Tensor, v: Tensor, out: Tensor, causal: bool) -> None:
    """Through oneDNN, one head at a time, so that the scores stay in the processor's cache."""
    q, k, v = (part.transpose(0, 1).contiguous() for part in (q, k, v))
    heads = range(len(q)) if q.dtype == torch.float32 else _attend_fused(q, k, v, out, causal)
    if not heads:
        return
    future = torch.full((len(out),) * 2, -torch.inf).triu_(1) if causal else None
    for head in heads:
        scores = _onednn_product(q[head].float(), k[head].float())
        if future is not None:
            scores += future
        torch.softmax(scores, dim=-1, out=scores)
        out[:, head] = _onednn_product(scores, v[head].float().t())


def _attend_fused(q: Tensor, k: Tensor, v: Tensor, out: Tensor, causal: bool) -> list[int]:
    """bfloat16 attention whose scores are never rounded. Returns the heads that it cannot do.

    oneDNN fuses a sigmoid into a product but not an exponential. Far below zero the two agree
    to well within bfloat16, and softmax ignores a shift, so the scores are moved down there.
    """
    k = k - k.mean(dim=1, keepdim=True)  # also only a shift: it centres each row's scores
    shift = torch.full((k.shape[1],), _SCORE_SHIFT, dtype=q.dtype)
    mixed, sums = [], []
    for head in range(len(q)):
        weights = _onednn_product(q[head], k[head], shift, "sigmoid")
        if causal:
            weights.tril_()
        mixed.append(_onednn_product(weights, v[head].t()))
        sums.append(weights.sum(dim=1, keepdim=True))
    totals = torch.stack(sums, dim=1)
    torch.div(torch.stack(mixed, dim=1), totals, out=out)
    in_range = ((totals > 1e-32) & (totals < 1e-3)).all(dim=0)[:, 0]
    return [head for head, fits in enumerate(in_range.tolist()) if not fits]
