"""The post-phase script: the same as `layscore rank`, with nothing to install but its libraries."""

import sys

from layscore.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["rank", *sys.argv[1:]]))
