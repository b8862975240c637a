"""`python -m fixseg_ros` is the `fixseg` command."""

import sys

from fixseg_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
