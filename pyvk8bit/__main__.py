import sys

from ._cli import main

if __name__ == "__main__":  # Worker processes import this module too.
    sys.exit(main())
