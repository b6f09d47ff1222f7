format: 1
name: biolaysumm-2023
description: BioLaySumm 2023 subtask 1, as it was run.
datasets:
  plos: {title: PLOS}
  elife: {title: eLife}
compose_accents: false  # as the official script
metrics:
  rouge:
    stemming: true
    lcs: sentences
    target: summary  # as the official script passes them; it changes ROUGE-L
  bertscore:
    model: FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59
  readability: {}
  bartscore:
    model:  # the organisers' fine-tuned LED checkpoints
      plos: ./models/bartscore/st1_plos
      elife: ./models/bartscore/st1_elife
    max_tokens: 8192
    append_newline: true  # the official script scores each line with its line end
aspects:
  Relevance: higher
  Readability: lower
  Factuality: higher
columns:
  - {key: ROUGE1, scale: 1}
  - {key: ROUGE2, scale: 1}
  - {key: ROUGEL, scale: 1}
  - {key: BERTScore, scale: 1}
  - {key: FKGL, decimals: 4}
  - {key: DCRS, decimals: 4}
  - BARTScore
overall:
  rule: rank_sum
