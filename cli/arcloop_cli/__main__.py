"""The process of `arcloop`, and of `python -m arcloop_cli`."""

import sys

from arcloop.system.allocator import restart_for_training


def start() -> None:
    """Nothing else is imported before it is known whether the process must start again."""
    if {"train", "distil", "pretrain", "simulate"}.intersection(sys.argv[1:4]):  # --home FOLDER may come first
        restart_for_training()
    from arcloop_cli.main import main

    main()


if __name__ == "__main__":
    start()
