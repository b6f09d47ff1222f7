"""Reading submissions and references. Standard library and Python 3.9 only: the kit ships it."""
