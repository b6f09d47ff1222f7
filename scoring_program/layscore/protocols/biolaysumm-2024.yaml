format: 1
name: biolaysumm-2024
description: BioLaySumm 2024. Needs the organisers' LENS checkpoint.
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
  lens:
    model: ./models/LENS  # from the organisers' zip
    package: 0.1.1  # a score depends on its seven batch mates
    append_newline: true  # the official script keeps each line's end
  alignscore:
    model: yzha/AlignScore
  summac:
    model: tals/albert-xlarge-vitaminc-mnli
aspects:
  Relevance: higher
  Readability: higher
  Factuality: higher
columns:  # the script gives fractions and the published table percentages: a range allows both
  - {key: ROUGE1, scale: 1, range: [0, 100]}
  - {key: ROUGE2, scale: 1, range: [0, 100]}
  - {key: ROUGEL, scale: 1, range: [0, 100]}
  - {key: BERTScore, scale: 1, range: [-100, 100]}
  - FKGL
  - DCRS
  - {key: CLI, title: CLI, metric: readability, output: cli, aspect: Readability, direction: lower, decimals: 2,
     description: Coleman-Liau index.}
  - LENS
  - {key: AlignScore, range: [0, 100]}
  - {key: SummaC, range: [0, 100]}
overall:
  rule: mean_aspect
