import sys

from lsf.cli import main

sys.exit(main())
