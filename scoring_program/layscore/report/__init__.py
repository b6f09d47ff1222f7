"""Results and rankings as self-contained pages, and rankings as text."""
