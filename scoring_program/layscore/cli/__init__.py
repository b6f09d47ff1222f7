"""The command line. With `platforms`, the only code that prints or picks an exit status."""
