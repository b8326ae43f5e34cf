"""Run another program until our parent ends: `python -m arcloop_cli.up.tether PROGRAM ARGUMENTS...`."""

import signal
import subprocess
import sys

from arcloop.system.processes import when_parent_ends

if __name__ == "__main__":
    program = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGTERM, lambda *_: program.terminate())
    when_parent_ends(program.terminate)
    sys.exit(program.wait())
