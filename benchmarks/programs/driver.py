"""Run one of the programs beside this file: `python driver.py heat`."""

import importlib
import sys

if __name__ == "__main__":
    importlib.import_module(sys.argv[1]).main()
