format: 1
name: biolaysumm-2023-controlled
description: BioLaySumm 2023 subtask 2, readability-controlled summarisation.
datasets:
  abstract: {title: Abstract, reference_file: val, reference_field: abstract}
  laysumm: {title: Lay summary, reference_file: val}
compose_accents: false  # as the official script
metrics:
  rouge:
    stemming: true
    lcs: sentences
    target: summary  # as the official script passes them; it changes ROUGE-L
  bertscore:
    model: FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59
  readability:
    distance_from_reference: true
  bartscore:
    model:  # the organisers' fine-tuned LED checkpoints
      abstract: ./models/bartscore/st2_abstract
      laysumm: ./models/bartscore/st2_laysumm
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
  - {key: FKGL, decimals: 4, range: [0, null], description: Distance from the reference's Flesch-Kincaid grade level.}
  - {key: DCRS, decimals: 4, description: Distance from the reference's Dale-Chall readability score.}
  - BARTScore
overall:
  rule: rank_sum
