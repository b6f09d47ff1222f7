format: 1
name: biolaysumm
description: BioLaySumm lay summarisation, with the eight columns of the task's worked example.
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
    model: facebook/bart-large-cnn@37f520fa929c961707657b28798b30c003dd100b
    max_tokens: 1024
  factcc:
    model: manueldeprada/FactCC@c7b3148015d4ddc263f6e2acb2689e90ac061669
aspects:
  Relevance: higher
  Readability: lower
  Factuality: higher
columns: [ROUGE1, ROUGE2, ROUGEL, BERTScore, FKGL, DCRS, BARTScore, FactCC]
overall:
  rule: rank_sum
