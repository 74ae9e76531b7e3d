import sys

from concattrk_ros.cli.main import main

sys.exit(main())
