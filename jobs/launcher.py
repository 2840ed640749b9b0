"""The script that mrjob ships to each task. A job's own file would not do: it imports relatively."""

import importlib
import sys

if __name__ == "__main__":
    module, _, name = sys.argv[sys.argv.index("--job") + 1].partition(":")
    getattr(importlib.import_module(module), name).run()
