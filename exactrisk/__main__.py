import sys

from exactrisk.cli import main

sys.exit(main())
