import sys

from datenorm.cli import main

sys.exit(main())
