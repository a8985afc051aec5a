"""`python -m hierjax ...`, which is the same as `hierjax ...`."""

import sys

from hierjax import cli

if __name__ == "__main__":
    sys.exit(cli.main())
