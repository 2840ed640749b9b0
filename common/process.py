"""Setting up a process that is ours alone: the command's, or a task's."""

import gc
import os
import sys


def set_up_process() -> None:
    # numpy's BLAS is hardly used here, and its threads would be running when workers are forked.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and rows make very many objects and few cycles, so frequent collections find nothing.
    gc.set_threshold(500_000, 20, 20)
    # mrjob imports distutils, and through this hook that would load all of setuptools.
    sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__module__ != "_distutils_hack"]
