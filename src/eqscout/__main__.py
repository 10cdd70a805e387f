"""`python -m eqscout`."""

import sys

from eqscout.cli import main

if __name__ == "__main__":
    sys.exit(main())
