"""The C library's memory allocator, which reads its settings only when a process starts.

glibc keeps the scraps beside PyTorch's aligned blocks in two caches. A freed block is then just too small for the next
of its size, and an adapter's training grows by gigabytes that it does not use.
"""

import os
import sys

FOR_TRAINING = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"}


def restart_for_training() -> None:
    """Start this process again with those caches off, unless its environment has already chosen."""
    if sys.platform == "linux" and FOR_TRAINING.keys().isdisjoint(os.environ):
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], FOR_TRAINING | dict(os.environ))
