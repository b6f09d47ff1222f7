"""CodaLab and Codabench: the scoring-program contract, and the bundles."""
