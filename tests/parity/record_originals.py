"""Model-written texts, and the script that records the original libraries' values for them.

It uses none of layscore. Run it with transformers 4, as 5 loses bert-score's leading space:

    python tests/parity/record_originals.py ROBERTA_LARGE_FOLDER BART_LARGE_CNN_FOLDER
"""

import json
import sys
from importlib.metadata import version
from pathlib import Path

STORED = Path(__file__).with_name("originals.json")
# An article, and the sentences of a reference and of a summary.
CASES = [
    (
        "Dietary fibre is fermented by colonic bacteria into short-chain fatty acids. We fed 40 "
        "C57BL/6 mice an inulin-enriched diet for six weeks. Fasting glucose fell by 18% (P = "
        "0.003), and adiposity decreased. Antibiotic treatment abolished both effects.",
        [
            "Gut bacteria turn the fibre in our food into useful fats.",
            "Mice that ate extra fibre for six weeks had less sugar in their blood and less fat.",
            "Without the bacteria, the fibre did nothing.",
        ],
        [
            "Researchers fed 40 mice a fibre-rich diet.",
            "Their blood sugar fell by 18%, but only when their gut bacteria were alive.",
        ],
    ),
    (
        "Yersinia pestis is transmitted by fleas whose foregut it blocks with a biofilm. Deleting "
        "the hms locus prevented blockage in Xenopsylla cheopis, yet early-phase transmission "
        "persisted for 4 days after an infectious blood meal.",
        [
            "The plague bacterium, Yersinia pestis, clogs the throats of fleas.",
            "Starving fleas bite again and again, and so spread the disease.",
            "This study shows that fleas can pass it on even when they aren't clogged.",
        ],
        [
            "Fleas spread plague (e.g. from rats to people) for 4.5 days.",
            "Dr. Lee's team didn't expect that!",
            "Is a blocked throat needed?",
            "No: the naïve fleas' bites were infectious too.",
        ],
    ),
    (
        "Sleep deprivation impaired olfactory memory consolidation in Drosophila. Optogenetic "
        "activation of dorsal fan-shaped body neurons restored performance.",
        [
            "Flies that lose sleep forget smells.",
            "Switching on sleep cells brings the memory back.",
        ],
        [
            "Flies that lose sleep forget smells.",
            "Switching on sleep cells brings the memory back.",
        ],
    ),
    (
        "Coral larvae settled preferentially on red substrates at 27 °C but not at 31 °C. " * 80,
        ["Young corals choose red rocks to live on, unless the sea is too warm."] * 45,
        ["Bananas."],
    ),
]


def lexical():
    import sacrebleu
    import textstat
    from rouge_score.rouge_scorer import RougeScorer

    kinds = {"ROUGE1": "rouge1", "ROUGE2": "rouge2", "ROUGEL": "rougeLsum"}
    scorer = RougeScorer(list(kinds.values()), use_stemmer=True)
    # The official scripts pass the summary as the target.
    rouge = [scorer.score("\n".join(summary), "\n".join(ref)) for _, ref, summary in CASES]
    _, references, summaries = texts()
    return {key: [r[kind].fmeasure for r in rouge] for key, kind in kinds.items()} | {
        "FKGL": [*map(textstat.flesch_kincaid_grade, summaries)],
        "DCRS": [*map(textstat.dale_chall_readability_score, summaries)],
        "CLI": [*map(textstat.coleman_liau_index, summaries)],
        "BLEU": sacrebleu.corpus_bleu(summaries, [references]).score,
    }


def bertscore(folder):
    import bert_score

    _, references, summaries = texts()
    baseline = Path(bert_score.__file__).with_name("rescale_baseline") / "en/roberta-large.tsv"
    rescale = {"rescale_with_baseline": True, "lang": "en", "baseline_path": baseline}
    return {
        key: bert_score.score(summaries, references, folder, 17, batch_size=1, **more)[2].tolist()
        for key, more in {"BERTScore": {}, "BERTScore rescaled": rescale}.items()
    }


def bartscore(folder):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.BartForConditionalGeneration.from_pretrained(folder).requires_grad_(False)

    def mean_log_likelihood(*pair):
        settings = {"truncation": True, "max_length": 1024, "return_tensors": "pt"}
        source, target = (tokenizer(text, **settings).input_ids for text in pair)
        chances = model(source, labels=target).logits[0].log_softmax(dim=1)
        return chances.gather(1, target.T).mean().item()

    articles, _, summaries = texts()
    return {
        key: [mean_log_likelihood(a, s + end) for a, s in zip(articles, summaries, strict=True)]
        for key, end in {"BARTScore": "", "BARTScore with newline": "\n"}.items()
    }


def texts():
    """The articles, the references and the summaries."""
    articles, *others = zip(*CASES, strict=True)
    return list(articles), *([" ".join(text) for text in side] for side in others)


if __name__ == "__main__":
    libraries = "rouge-score", "textstat", "sacrebleu", "bert-score", "transformers", "torch"
    values = lexical() | bertscore(sys.argv[1]) | bartscore(sys.argv[2])
    STORED.write_text(json.dumps({"from": {n: version(n) for n in libraries}} | values, indent=1))
