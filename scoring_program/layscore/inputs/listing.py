from layscore.inputs.text import on_one_line  # noqa: F401
