format: 1
name: biolaysumm
description: BioLaySumm lay summarisation, with the eight columns of the task's worked example.
datasets:
  plos:
    title: PLOS
  elife:
    title: eLife
metrics:
  rouge:
    stemming: true
    lcs: sentences
    target: summary
  bertscore:
    model: FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59
  bartscore:
    model: facebook/bart-large-cnn@37f520fa929c961707657b28798b30c003dd100b
    max_tokens: 1024
  factcc:
    model: manueldeprada/FactCC
aspects:
  Relevance: higher
  Readability: lower
  Factuality: higher
columns:
- key: ROUGE1
  title: ROUGE-1
  aspect: Relevance
  direction: higher
  metric: rouge
  output: rouge1_f
  scale: 100.0
  decimals: 2
  description: Words shared with the reference (F1).
  range:
  - 0.0
  - 100.0
- key: ROUGE2
  title: ROUGE-2
  aspect: Relevance
  direction: higher
  metric: rouge
  output: rouge2_f
  scale: 100.0
  decimals: 2
  description: Word pairs shared with the reference (F1).
  range:
  - 0.0
  - 100.0
- key: ROUGEL
  title: ROUGE-L
  aspect: Relevance
  direction: higher
  metric: rouge
  output: lcs_f
  scale: 100.0
  decimals: 2
  aliases:
  - ROUGE-Lsum
  description: Word sequences shared with the reference, sentence by sentence (F1).
  range:
  - 0.0
  - 100.0
- key: BERTScore
  title: BERTScore
  aspect: Relevance
  direction: higher
  metric: bertscore
  output: f1
  scale: 100.0
  decimals: 2
  description: Closeness in meaning to the reference (F1).
  range:
  - -100.0
  - 100.0
- key: FKGL
  title: FKGL
  aspect: Readability
  direction: lower
  metric: readability
  output: fkgl
  decimals: 2
  description: Flesch-Kincaid grade level.
  range:
  - -16.0
  - null
- key: DCRS
  title: DCRS
  aspect: Readability
  direction: lower
  metric: readability
  output: dcrs
  decimals: 2
  description: Dale-Chall readability score.
  range:
  - 0.0
  - null
- key: BARTScore
  title: BARTScore
  aspect: Factuality
  direction: higher
  metric: bartscore
  output: log_likelihood
  description: Log-likelihood per token of the summary given the article. It is negative, and -2 beats
    -3.
- key: FactCC
  title: FactCC
  aspect: Factuality
  direction: higher
  metric: factcc
  output: consistent
  scale: 100.0
  decimals: 2
  description: Share of sentences judged consistent with the start of the article.
  range:
  - 0.0
  - 100.0
overall:
  rule: rank_sum
