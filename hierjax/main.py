"""`python -m hierjax.main --config=...`, which is the same as `hierjax train --config=...`."""

import sys

from hierjax import cli

if __name__ == "__main__":
    sys.exit(cli.main(["train", *sys.argv[1:]]))
