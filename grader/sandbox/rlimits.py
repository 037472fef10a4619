"""This module has the limits that the kernel enforces: ours, and any lower ones we inherited."""

import math
import sys
from collections.abc import Callable

from grader.common.errors import SandboxFault
from grader.sandbox.job import MB, Job, Replies
from grader.sandbox.watch import IMPORT_SECONDS, OVERRUN

# Stacks and libraries reserve far more addresses than they use.
_SPARE_ADDRESSES = 1536 * MB
_MOST_OPEN_FILES = 128
_USUAL_PROCESSES = 1024
_NO_MEMORY = {"memory", "threads", "SIGSEGV", "SIGABRT"}
# For each limit, its flag of `ulimit`, and the shortages and signals that show a job has met it.
_SYMPTOMS = {
    "RLIMIT_AS": ("-v", _NO_MEMORY),
    "RLIMIT_DATA": ("-d", _NO_MEMORY),
    "RLIMIT_CPU": ("-t", {"SIGXCPU", "SIGKILL"}),
    "RLIMIT_FSIZE": ("-f", {"disk", "SIGXFSZ"}),
    "RLIMIT_NOFILE": ("-n", {"open files"}),
    "RLIMIT_NPROC": ("-u", {"threads"}),
    "RLIMIT_STACK": ("-s", {"SIGSEGV"}),
}


def address_space(job: Job) -> int:
    return 2 * job.limits.memory + _SPARE_ADDRESSES


def rlimits(job: Job) -> dict[str, int]:
    """Return the system's limits for a job, which hold between the looks that `watch` takes."""
    return {
        "RLIMIT_AS": address_space(job),
        "RLIMIT_DATA": address_space(job),
        "RLIMIT_CPU": math.ceil(job.limits.cpu * OVERRUN + job.allowance) + IMPORT_SECONDS + 5,
        "RLIMIT_FSIZE": job.limits.scratch + job.bytes_given + 1,
        "RLIMIT_NOFILE": _MOST_OPEN_FILES,
        # Linux still pipes a core to a crash reporter at 0, but not at 1.
        "RLIMIT_CORE": 1,
    }


def lowered(job: Job) -> dict[str, int]:
    """Return the inherited limits that leave the job less than its due, and cannot be raised."""
    if sys.platform == "win32":
        return {}
    import resource

    due = {**rlimits(job), "RLIMIT_CORE": 0, "RLIMIT_NPROC": _USUAL_PROCESSES}
    due |= {"RLIMIT_STACK": job.limits.memory} if sys.platform == "linux" else {}
    hard = {name: resource.getrlimit(getattr(resource, name))[1] for name in due}
    return {name: limit for name, limit in hard.items() if 0 <= limit < due[name]}


def require_room(job: Job, raw: Replies, shortages: Callable[[], set[str]]) -> None:
    """Raise SandboxFault if a job met an inherited limit, since it has then not been judged."""
    for name, limit in lowered(job).items():
        flag, symptoms = _SYMPTOMS[name]
        # What a program prints goes to a file, and an error in flushing it may pass unseen.
        printed_past = name == "RLIMIT_FSIZE" and bool(job.watch)
        if symptoms & {raw.signal, *shortages()} or (printed_past and len(raw.replies) >= limit):
            raise SandboxFault(
                f"the code met `ulimit {flag}`, which is lower here than the rubric's limits; "
                "raise it and grade again"
            )
