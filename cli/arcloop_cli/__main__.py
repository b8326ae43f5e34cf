"""`python -m arcloop_cli` is `arcloop`."""

from arcloop_cli.main import main

main()
