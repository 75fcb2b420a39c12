"""End a server within seconds of SIGTERM or SIGINT, whatever its calls are waiting for.

A write is on disk before it is acknowledged, and a commit is atomic, so the process may end at any moment.
"""

import os
import signal
import threading
import time

from factloom.apps.serve.lanes import Lanes

GRACE_SECONDS = 3
_SECONDS_TO_REPLY = 1
_POLL_SECONDS = 0.05


class Stopper:
    """Takes over the two signals. A container's first process would otherwise ignore SIGTERM."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._is_asked = threading.Event()
        # It starts now, since no thread can once the interpreter has begun to exit.
        threading.Thread(target=self._end_the_process, daemon=True).start()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self.stop)

    def stop(self, *_: object) -> None:
        self._lanes.close(GRACE_SECONDS)
        if not self._is_asked.is_set():
            self._is_asked.set()

    def _end_the_process(self) -> None:
        self._is_asked.wait()
        deadline = time.monotonic() + GRACE_SECONDS + _SECONDS_TO_REPLY
        while self._lanes.unanswered and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        time.sleep(_SECONDS_TO_REPLY)
        # A normal exit would wait for each thread that hangs on an endpoint, a lock or standard input.
        os._exit(0)
