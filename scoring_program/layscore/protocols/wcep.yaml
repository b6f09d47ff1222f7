format: 1
name: wcep
description: WCEP multi-document news summarisation, under the 40-token limit.
datasets:
  wcep: {title: WCEP}
lowercase: true
compose_accents: false  # as the official script
token_limit: 40
metrics:
  rouge:
    stemming: false
    lcs: text
    target: reference
aspects:
  F1: higher
  Recall: higher
columns:
  - key: R1-F
    title: ROUGE-1 F1
    metric: rouge
    output: rouge1_f
    aspect: F1
    direction: higher
    range: [0, 1]
    description: Words shared with the reference (F1).
  - key: R2-F
    title: ROUGE-2 F1
    metric: rouge
    output: rouge2_f
    aspect: F1
    direction: higher
    range: [0, 1]
    description: Word pairs shared with the reference (F1).
  - key: RL-F
    title: ROUGE-L F1
    metric: rouge
    output: lcs_f
    aspect: F1
    direction: higher
    range: [0, 1]
    description: The longest word sequence shared with the reference (F1).
  - key: R1-R
    title: ROUGE-1 recall
    metric: rouge
    output: rouge1_r
    aspect: Recall
    direction: higher
    range: [0, 1]
    description: Words shared with the reference (recall).
  - key: R2-R
    title: ROUGE-2 recall
    metric: rouge
    output: rouge2_r
    aspect: Recall
    direction: higher
    range: [0, 1]
    description: Word pairs shared with the reference (recall).
  - key: RL-R
    title: ROUGE-L recall
    metric: rouge
    output: lcs_r
    aspect: Recall
    direction: higher
    range: [0, 1]
    description: The longest word sequence shared with the reference (recall).
overall:
  rule: columns
  columns: [R1-F, R2-F, RL-F]
