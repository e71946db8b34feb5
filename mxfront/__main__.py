"""`python -m mxfront`, the same as the `mxfront` command."""

import sys

from mxfront._cli import main

if __name__ == "__main__":
    sys.exit(main())
