"""A run, for a process of its own, that meets a fault at its n-th change to the disk."""

import errno
import itertools
import os
import signal
import sys

from reportgen.errors import ReportgenError


def run_with_fault(project, url, fault, moment):
    os.environ["HOOK"] = url
    changes = itertools.count(1)

    def watch(event, arguments):
        if not (arguments and str(arguments[0]).startswith(str(project.folder))):
            return
        creates = event == "open" and "x" in str(arguments[1])
        if fault == "kill" and event in ("os.rename", "os.remove") and next(changes) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "full" and creates and next(changes) >= moment:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(watch)
    try:
        project.run()
    except ReportgenError:
        sys.exit(1)
