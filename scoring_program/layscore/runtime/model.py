"""One checkpoint at work: its tokenizer, its network, its batches and its cached states."""

import bisect
import contextlib
import functools
import itertools
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import safetensors.torch
import torch
import transformers
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars
from torch import Tensor

from layscore.errors import SetupError
from layscore.runtime import devices
from layscore.runtime.cache import content_key
from layscore.runtime.checkpoints import Checkpoint, require_tokenizer
from layscore.runtime.downloads import first_line
from layscore.runtime.runtime import Runtime, is_gpu_full

Ids = tuple[int, ...]
Item = TypeVar("Item")
Output = TypeVar("Output")
Encoder = Callable[[Sequence[Ids]], Tensor]

# On a CPU, larger batches fall out of its cache and gain nothing.
_TOKEN_BUDGETS = {"cpu": 1536, "cuda": 32768}
# One more batch costs about as much as this many tokens, so no batch holds more padding.
_MOST_PADDING = {"cpu": 32, "cuda": 2048}
_TEXTS_AT_ONCE = {"cpu": 8, "cuda": 64}
_GROUP_SIZE = 128
_STATES_VERSION = 2  # raised with any change to what a cached state holds
_OUT_OF_MEMORY = "The GPU has too little free memory for {}. Free some, or use --device cpu."


class Model:
    """Reads the settings and the tokenizer at once, and the weights when they are first used."""

    architecture = "AutoModel"  # a class of transformers

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.checkpoint, self.runtime = checkpoint, runtime
        self.device = torch.device(runtime.choose_device())
        self.dtype = torch.bfloat16 if runtime.precision == "bf16" else torch.float32
        self.token_budget = _TOKEN_BUDGETS[self.device.type]
        require_tokenizer(vocabulary := checkpoint.tokenizer or checkpoint.folder)
        with self.loading():
            stored = json.loads((checkpoint.folder / "config.json").read_bytes())
            if "model_type" in stored or "type_vocab_size" not in stored:
                self.config = transformers.AutoConfig.from_pretrained(checkpoint.folder)
            else:  # a BERT from before configurations named their type
                self.config = transformers.BertConfig(**stored)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                vocabulary, config=self.config, truncation_side="right"
            )
        self.config.use_cache = False  # nothing is generated

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Read the checkpoint's files quietly, and turn any failure into advice."""
        try:
            with _quiet(), torch.random.fork_rng(devices=[]):  # new layers draw random numbers
                yield
        except SetupError:
            raise
        except Exception as error:  # transformers raises a dozen types for a bad folder
            if is_gpu_full(error):
                raise SetupError(_OUT_OF_MEMORY.format(self.checkpoint.name)) from None
            raise SetupError(
                f"The model in {self.checkpoint.folder} cannot be loaded for this metric "
                f"({first_line(error)}). Name a checkpoint of the right kind or, if a file is "
                "damaged, delete the folder and fetch it again."
            ) from None

    @functools.cached_property
    def network(self) -> Any:
        with self.loading():
            return devices.place(self.build(), self.device, self.dtype)

    def build(self, **given: Any) -> Any:
        """From the checkpoint's folder, unless a `state_dict` is given."""
        network, report = getattr(transformers, self.architecture).from_pretrained(
            None if given else self.checkpoint.folder,
            config=self.config,
            dtype=torch.float32,
            output_loading_info=True,
            **given,
        )
        # transformers fills them with random numbers. A bare encoder's pooler is never read.
        if missing := sorted(k for k in report["missing_keys"] if not k.startswith("pooler.")):
            raise ValueError(f"it lacks weights: {', '.join(missing[:3])}")
        return network

    def run(self, network: Any, batch: Sequence[Ids], **inputs: Any) -> Any:
        """The network's output for these texts, padded to the longest. Call it in `in_batches`."""
        ids = self.pad(batch, self.tokenizer.pad_token_id or 0)
        with devices.autocast(self.device, self.dtype):
            return network(input_ids=ids, attention_mask=self.mask(batch), **inputs)

    def pad(self, rows: Sequence[Any], filler: int = 0) -> Tensor:
        filled = np.full((len(rows), max(map(len, rows))), filler, np.int64)
        for place, row in zip(filled, rows, strict=True):
            place[: len(row)] = row
        return torch.from_numpy(filled).to(self.device, non_blocking=True)

    def mask(self, rows: Sequence[Ids]) -> Tensor:
        """From the lengths, not the ids: real submissions hold a literal <pad>."""
        return self.pad([np.ones(len(row)) for row in rows])

    def window(self, wanted: int, *settings: str) -> int:
        """`wanted`, or the number of positions that the model has where that is smaller."""
        for setting in (*settings, "max_position_embeddings"):
            if positions := getattr(self.config, setting, None):
                reserved = 2 if "roberta" in self.config.model_type else 0
                return min(wanted, int(positions) - reserved)
        return wanted

    def tokenize(self, texts: Iterable[str], max_tokens: int) -> dict[str, tuple[Ids, bool]]:
        """Each text's ids with their special tokens, and whether it was cut to fit."""
        tokens = {}
        for group in in_groups(texts):
            for limit in (max_tokens + 1, max_tokens):  # only one that overran is read again
                openings = [opening(text, max_tokens) for text in group]
                rows = self.tokenizer(openings, truncation=True, max_length=limit).input_ids
                for text, ids in zip(group, rows, strict=True):
                    tokens[text] = tuple(ids), limit == max_tokens
                if not (group := [text for text in group if len(tokens[text][0]) > max_tokens]):
                    break
        return tokens

    def runs_sharing(
        self, items: Iterable[Item], shared: Callable[[Item], object]
    ) -> Iterator[list[Item]]:
        """Runs of items with few distinct `shared` texts, whose states then fit in memory."""
        groups = (list(group) for _, group in itertools.groupby(items, shared))
        for run in runs(groups, _TEXTS_AT_ONCE[self.device.type]):
            yield [item for group in run for item in group]

    def in_batches(
        self,
        items: Iterable[Item],
        compute: Callable[[Sequence[Item]], Iterable[Output]],
        tokens: Callable[[Item], int],
    ) -> dict[Item, Output]:
        """Compute each distinct item, with others of its length. A full GPU halves the batches."""
        order = sorted(dict.fromkeys(items), key=tokens, reverse=True)
        done: dict[Item, Output] = {}
        while (start := len(done)) < len(order):
            longest = tokens(order[start])
            fitting = order[start : start + max(1, self.token_budget // max(1, longest))]
            padding = list(itertools.accumulate(longest - tokens(item) for item in fitting))
            batch = fitting[: bisect.bisect(padding, _MOST_PADDING[self.device.type])]
            try:
                with devices.inference(self.device):
                    done.update(list(zip(batch, compute(batch), strict=True)))
                continue
            except RuntimeError as error:
                if not is_gpu_full(error):
                    raise
                if len(batch) == 1:
                    raise SetupError(_OUT_OF_MEMORY.format(self.checkpoint.name)) from None
            # Outside the handler, whose traceback keeps the failed batch's tensors alive.
            self.token_budget = longest * len(batch) // 2
            torch.cuda.empty_cache()
        return done

    def states(self, texts: Iterable[Ids], encode: Encoder, kind: str = "") -> dict[Ids, Tensor]:
        """Each text's rows of `encode(batch)`, in main memory: only a batch ever fills the GPU.

        They are cached if they have a `kind`, which names all that decides them but the weights.
        """

        def unpadded(batch: Sequence[Ids]) -> list[Tensor]:
            return [rows[: len(ids)] for ids, rows in zip(batch, encode(batch).cpu(), strict=True)]

        if not kind:
            return self.in_batches(texts, unpadded, len)
        cache = self.runtime.cache
        scope = _STATES_VERSION, kind, self.checkpoint.revision, self.runtime.precision
        keys = {ids: content_key(scope, ids) for ids in texts}
        found = {
            ids: safetensors.torch.load(stored)["states"]
            for ids, key in keys.items()
            if (stored := cache.get(key)) is not None
        }
        computed = self.in_batches((ids for ids in keys if ids not in found), unpadded, len)
        for ids, state in computed.items() if cache.writable else ():
            cache.put(keys[ids], safetensors.torch.save({"states": state.contiguous()}))
        return found | computed


def runs(
    items: Iterable[Item], enough: int, size: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """The items in order, in lists that end once their sizes add up to `enough`."""
    run, total = [], 0
    for item in items:
        run.append(item)
        if (total := total + size(item)) >= enough:
            yield run
            run, total = [], 0
    if run:
        yield run


def in_groups(items: Iterable[Item]) -> Iterator[list[Item]]:
    """The distinct items, in lists that keep a tokenizer's threads busy and fit in memory."""
    return runs(dict.fromkeys(items), _GROUP_SIZE)


def opening(text: str, max_tokens: int) -> str:
    """Whole words from the start, more than enough to fill `max_tokens`: articles are long."""
    words = re.finditer(r"\w\s", text)
    last = next(itertools.islice(words, max_tokens + 16, None), None)
    return text[: last.start() + 1] if last else text


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    logs, logger = transformers.utils.logging, logging.getLogger("transformers")
    with contextlib.ExitStack() as restore:
        restore.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.ERROR)
        if logs.is_progress_bar_enabled():
            if are_progress_bars_disabled():  # transformers switches the hub's bars with its own
                restore.callback(disable_progress_bars)
            restore.callback(logs.enable_progress_bar)
            logs.disable_progress_bar()
        yield
