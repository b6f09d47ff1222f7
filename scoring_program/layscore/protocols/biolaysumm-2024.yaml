format: 1
name: biolaysumm-2024
description: BioLaySumm 2024. LENS, AlignScore and SummaC can be ranked but not computed.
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
aspects:
  Relevance: higher
  Readability: higher
  Factuality: higher
columns:
  - key: ROUGE1
    title: ROUGE-1
    metric: rouge
    output: rouge1_f
    aspect: Relevance
    direction: higher
    description: Words shared with the reference (F1).
  - key: ROUGE2
    title: ROUGE-2
    metric: rouge
    output: rouge2_f
    aspect: Relevance
    direction: higher
    description: Word pairs shared with the reference (F1).
  - key: ROUGEL
    title: ROUGE-L
    metric: rouge
    output: lcs_f
    aspect: Relevance
    direction: higher
    aliases: [ROUGE-Lsum]
    description: Word sequences shared with the reference, sentence by sentence (F1).
  - key: BERTScore
    title: BERTScore
    metric: bertscore
    output: f1
    aspect: Relevance
    direction: higher
    description: Closeness in meaning to the reference (F1).
  - key: FKGL
    title: FKGL
    metric: readability
    output: fkgl
    aspect: Readability
    direction: lower
    decimals: 2
    description: Flesch-Kincaid grade level.
  - key: DCRS
    title: DCRS
    metric: readability
    output: dcrs
    aspect: Readability
    direction: lower
    decimals: 2
    description: Dale-Chall readability score.
  - key: CLI
    title: CLI
    metric: readability
    output: cli
    aspect: Readability
    direction: lower
    decimals: 2
    description: Coleman-Liau index.
  - key: LENS
    title: LENS
    aspect: Readability
    direction: higher
    decimals: 2
    description: A learned rating of simplification.
  - key: AlignScore
    title: AlignScore
    aspect: Factuality
    direction: higher
    aliases: [AlignS]
    description: A learned rating of agreement with the article.
  - key: SummaC
    title: SummaC
    aspect: Factuality
    direction: higher
    description: Entailment of the summary by the article.
overall:
  rule: mean_aspect
