"""The metrics computed one pair at a time by the libraries themselves, as oracles."""

from pathlib import Path

import torch
import transformers
from bert_score.utils import greedy_cos_idf

from layscore.metrics import Context, load_metric
from layscore.metrics._classifier import ClaimClassifier
from layscore.runtime.checkpoints import locate
from layscore.runtime.runtime import Runtime


def ours(metric, model, pairs, runtime=None, **options):
    module = load_metric(metric)
    parsed = module.Options(model=str(model), **options)
    checkpoint = parsed.locate(str(model), Path())
    return list(module.score(pairs, parsed, Context(runtime or Runtime(), checkpoint)))


def our_log_probabilities(model, claims):
    classifier = ClaimClassifier(locate(str(model)), Runtime(), 512, None)
    encoded = classifier.encode(claims)
    rows = classifier.classify(encoded.values())
    return torch.tensor([rows[encoded[claim]] for claim in claims])


def values(results):
    return [next(iter(result.values.values())) for result in results]


def load(folder, auto_class):
    model = getattr(transformers, auto_class).from_pretrained(folder).eval().requires_grad_(False)
    return model, transformers.AutoTokenizer.from_pretrained(folder)


def bertscore(folder, pairs, layer, space=" "):
    model, tokenizer = load(folder, "AutoModel")

    def embed(text):
        ids = tokenizer(
            space + text, truncation=True, max_length=512, return_tensors="pt"
        ).input_ids
        special = (ids == tokenizer.cls_token_id) | (ids == tokenizer.sep_token_id)
        mask = torch.ones_like(ids)
        states = model(ids, attention_mask=mask, output_hidden_states=True).hidden_states[layer]
        return states, mask, (~special).float()

    return [greedy_cos_idf(*embed(p.reference), *embed(p.summary))[2].item() for p in pairs]


def negative_loss(folder, pairs, source_tokens, target_tokens=None, ending=""):
    model, tokenizer = load(folder, "AutoModelForSeq2SeqLM")
    values = []
    for pair in pairs:
        source, target = (
            tokenizer(text, truncation=True, max_length=length, return_tensors="pt")
            for text, length in (
                (pair.source, source_tokens),
                (pair.summary + ending, target_tokens or source_tokens),
            )
        )
        output = model(source.input_ids, source.attention_mask, labels=target.input_ids)
        values.append(-output.loss.item())
    return values


def class_log_probabilities(folder, claims, max_tokens=512):
    model, tokenizer = load(folder, "AutoModelForSequenceClassification")
    settings = {"truncation": "longest_first", "max_length": max_tokens, "return_tensors": "pt"}
    logits = [model(**tokenizer(text, claim, **settings)).logits[0] for text, claim in claims]
    return torch.stack(logits).log_softmax(dim=1)
