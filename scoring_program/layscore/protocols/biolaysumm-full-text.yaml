format: 1
name: biolaysumm-full-text
description: BioLaySumm with Support, which reads the whole article, as the Factuality aspect.
datasets:
  plos: {title: PLOS}
  elife: {title: eLife}
metrics:
  rouge:
    stemming: true
    lcs: sentences
    target: summary  # as the official script passes them; it changes ROUGE-L
  bertscore:
    model: FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59
  readability: {}
  support:
    model: facebook/bart-large-cnn@37f520fa929c961707657b28798b30c003dd100b
aspects:
  Relevance: higher
  Readability: lower
  Factuality: higher
columns: [ROUGE1, ROUGE2, ROUGEL, BERTScore, FKGL, DCRS, Support]
overall:
  rule: rank_sum
