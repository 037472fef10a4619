"""This module lets pools work where no process can be started and no lock can be shared.

A pool of processes gets one thread, which takes its tasks in turn. Each task is pickled, as it
would be on its way to a process.
"""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from .refusals import notice

_LOCKS = ("Lock", "RLock", "Semaphore", "BoundedSemaphore", "Condition", "Event", "Barrier")


def run_pools_on_threads(imports: Iterable[str]) -> None:
    """Adapt the libraries that the code imports. Loading the others would slow every job."""
    packages = {name.partition(".")[0] for name in imports}
    if "multiprocessing" in packages:
        _use_thread_locks()
        _adapt_pool()
    if "concurrent" in packages:
        _adapt_executor()


def _copied(task: Any) -> Any:
    pickle = import_module("pickle")
    return pickle.loads(pickle.dumps(task))


def _use_thread_locks() -> None:
    multiprocessing, threading = import_module("multiprocessing"), import_module("threading")
    for name in _LOCKS:
        setattr(multiprocessing, name, getattr(threading, name))
        setattr(multiprocessing.context.BaseContext, name, staticmethod(getattr(threading, name)))


def _adapt_pool() -> None:
    module = import_module("multiprocessing.pool")
    pool, thread_pool = module.Pool, module.ThreadPool
    start = pool.__init__
    for name in ("Process", "_get_sentinels", "_get_worker_sentinels", "_help_stuff_finish"):
        setattr(pool, name, vars(thread_pool)[name])

    def start_with_threads(self: Any, processes: Any = None, *more: Any, **keywords: Any) -> None:
        if not isinstance(self, thread_pool):
            notice("pool")
            processes = min(1, 1 if processes is None else processes)
        start(self, processes, *more, **keywords)

    def set_up_queues(self: Any) -> None:
        thread_pool._setup_queues(self)
        put = self._quick_put
        self._quick_put = lambda task: put(_copied(task))

    pool.__init__, pool._setup_queues = start_with_threads, set_up_queues


def _adapt_executor() -> None:
    from concurrent import futures

    class ProcessPoolExecutor(futures.ThreadPoolExecutor):
        def __init__(
            self,
            max_workers: int | None = None,
            mp_context: Any = None,
            initializer: Any = None,
            initargs: Any = (),
            **ignored: Any,
        ) -> None:
            notice("pool")
            super().__init__(1, initializer=initializer, initargs=initargs)

        def submit(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
            function, arguments, keywords = _copied((function, arguments, keywords))
            return super().submit(function, *arguments, **keywords)

    vars(futures)["ProcessPoolExecutor"] = ProcessPoolExecutor
