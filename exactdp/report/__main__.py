"""`python -m exactdp.report` is `exactdp report`."""

import runpy
import sys

if __name__ == "__main__":
    sys.argv.insert(1, "report")
    runpy.run_module("exactdp", run_name="__main__")
