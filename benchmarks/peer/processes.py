"""Run a process and count the time of its whole tree."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36


def run(command, folder, variables):
    """Wall and CPU seconds. The output goes to `output.log` in the folder."""
    if sys.platform == "linux":
        # A worker that outlives its parent then becomes a child of this process, and is counted too.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    log, cpu = folder / "output.log", 0
    with log.open("a") as output:
        start = time.monotonic()
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(command, cwd=folder, env=variables, process_group=0, **streams)
    try:
        with suppress(ChildProcessError):
            while True:
                pid, status, usage = os.wait4(-process.pid, 0)
                cpu += usage.ru_utime + usage.ru_stime
                if pid == process.pid:
                    wall, process.returncode = time.monotonic() - start, os.waitstatus_to_exitcode(status)
    except KeyboardInterrupt:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    if process.returncode:
        raise RuntimeError(f"exit status {process.returncode}; see {log}")
    return {"wall": wall, "cpu": cpu}
