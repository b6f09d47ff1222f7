"""The model runtime: the only code that imports torch."""
