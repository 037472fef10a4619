"""This module takes the steps of each case, and reports what each step did."""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from os import _exit
from time import thread_time
from typing import Any

from .channels import Scene, import_recorders
from .cleaning import empty_folder
from .decoding import rebuild
from .encoding import Encoder, TooLarge
from .keyboard import Keyboard
from .loading import Loader, describe_error
from .reliance import CHECKING, Reliance, with_checks
from .script import flush_open_files, run_script
from .standins import FIRST_ITEMS, Yielded
from .streams import flush, open_names
from .surroundings import leave_frames_uncounted, place_files, present_depth, seed

_NOTING = "__note_arguments__"
_CHANNELS = import_recorders()


class CaseRunner:
    """A `CaseRunner` runs a job's cases. It is made before the student's clock starts.

    `overhead` is the CPU time that recording and reporting take.
    """

    def __init__(
        self, request: dict[str, Any], cases: list[Any], send: Callable[..., None]
    ) -> None:
        self.overhead = 0.0
        self._ours_since: float | None = None
        self._request, self._send = request, send
        self._streams = (sys.stdout, sys.stderr)
        self._step_lines: set[str] = set()
        self._reliance: Reliance | None = None
        self._cases = [self._prepared(case) for case in cases]
        # In a run that several questions share, each group's first case has its own names.
        self._graded = {name for part in (request, *self._cases) for name in part.get("names", ())}
        self._keyboard = Keyboard(give_up=self._leave)
        if request["script"] or any("stdin" in case for case in self._cases):
            self._keyboard.plug_in()
        encoder = Encoder(request["room"], strict=request["exact"], fields=request["fields"])
        self._scene = Scene(request, encoder, self._keyboard)
        self._recorders = {name: _CHANNELS[name].Recorder(self._scene) for name in request["watch"]}
        self._steps_left = 0
        # Plain calls need none, and in a forked process this copies sixty pages.
        only_calls = all(case.get("is_call") for case in self._cases)
        self._builtins = {} if only_calls else dict(vars(builtins))

    def _prepared(self, case: Any) -> dict[str, Any]:
        if isinstance(case, list):
            return {"steps": [rebuild(case)], "is_call": not self._request["script"]}
        # The steps may be the first to use it, and it must be there to be seeded.
        __import__("random")
        steps = [self._compiled(s) if isinstance(s, str) else rebuild(s) for s in case["steps"]]
        return {**case, "steps": steps}

    def _compiled(self, line: str) -> Any:
        """Compile a step so that, as in a doctest, an expression gives a value."""
        import ast

        self._step_lines.add(line)
        statement: Any = with_checks(ast.parse(line).body[0])
        call = getattr(statement, "value", None)
        if "arguments" in self._request["watch"] and isinstance(call, ast.Call):
            call.func = ast.Call(ast.Name(_NOTING, ast.Load()), [call.func], [])
            ast.fix_missing_locations(statement)
        if isinstance(statement, ast.Expr):
            return compile(ast.Expression(statement.value), "<step>", "eval", dont_inherit=True)
        return compile(ast.Module([statement], []), "<step>", "exec", dont_inherit=True)

    def run(self, loader: Loader) -> None:
        if self._step_lines:
            self._ours_since = thread_time()
            self._reliance = Reliance(sorted(self._step_lines), self._graded, self._request)
            self._count_overhead()
        if self._request["script"]:
            function, namespace = self._as_a_function(loader), {}
            vars(os)["_exit"] = self._leave
        else:
            loader.before_piece = self._begin_piece
            depth = present_depth()
            namespace = loader.load()
            function = loader.function_in(namespace)
            leave_frames_uncounted(depth)
        # The program's names stand among the builtins, where a case's own variables hide them.
        wanted, known = self._request["names"], dict(self._builtins)
        copies: dict[str, Any] = {}
        self._send("loaded")
        try:
            for case in self._cases:
                if "names" in case:
                    # Another group starts here, and must find the values as they were loaded.
                    known, (wanted, copies) = dict(self._builtins), _copies(namespace, case)
                self._begin_case(case)
                variables = {_NOTING: self._noting, "__builtins__": known}
                if self._reliance:
                    self._reliance.variables = variables
                    variables[CHECKING] = self._reliance.check
                for step in case["steps"]:
                    if not isinstance(step, list):
                        # Anew each time, since the program may have given a name another value.
                        known.update(loader.names_for_cases(namespace, wanted), **copies)
                    self._take(step, function, variables)
        except TooLarge as error:
            self._send("too_large", str(error))
        self._count_overhead()

    def _as_a_function(self, loader: Loader) -> Callable[[], None]:
        def run() -> None:
            try:
                self._scene.status, self._scene.exit_message = run_script(loader)
            finally:
                vars(builtins).update(self._builtins)

        return run

    def _begin_piece(self, number: int) -> None:
        for recorder in self._recorders.values():
            recorder.begin_piece(number)

    def _begin_case(self, case: dict[str, Any]) -> None:
        scene, is_script = self._scene, self._request["script"]
        scene.case, scene.status, scene.exit_message = case, None, ""
        self._steps_left = len(case["steps"])
        if is_script or "files" in case or "writes" in case:
            self._lay_out_folder(case)
        if not case.get("is_call"):
            is_dialogue = is_script or "stdin" in case
            self._keyboard.restart(case.get("stdin", ""), "ends_plainly" in case or not is_dialogue)
            sys.argv = [self._request["file"], *case.get("argv", ())]
            seed(self._request["random_seed"])
        for recorder in self._recorders.values():
            recorder.begin_case()

    def _lay_out_folder(self, case: dict[str, Any]) -> None:
        os.chdir(self._scene.folder)
        empty_folder(self._scene.folder, keep=open_names)
        own = {name: text.encode() for name, text in case.get("files", {}).items()}
        place_files(own, {})
        links = {name: to for name, to in self._request["links"].items() if name not in own}
        handed_in = self._request["files"].items()
        # What an earlier run at home left behind must not pass for this run's work.
        files = {name: data for name, data in handed_in if name not in case.get("writes", ())}
        place_files({**files, **self._request["data"]}, links)

    def _noting(self, function: Any) -> Any:
        """Wrap a function so that the recorders are told its arguments before it is called."""

        def call(*arguments: Any, **keywords: Any) -> Any:
            self._ours_since = thread_time()
            self._begin_call([*arguments, *keywords.values()])
            self._count_overhead()
            return function(*arguments, **keywords)

        return call

    def _begin_call(self, arguments: list[Any]) -> None:
        for recorder in self._recorders.values():
            recorder.begin_call(arguments)

    def _take(self, step: Any, function: Any, variables: dict[str, Any]) -> None:
        """Take one step, and send its value or exception together with its effects."""
        self._steps_left -= 1
        self._keyboard.begin_step()
        for recorder in self._recorders.values():
            recorder.begin_step()
        if isinstance(step, list):
            self._begin_call(step)
        elif self._reliance:
            self._reliance.check()
        encoder = self._scene.encoder
        self._count_overhead()
        try:
            try:
                value = function(*step) if isinstance(step, list) else eval(step, variables)
                if hasattr(type(value), "__next__") and self._can_use_up(value, variables):
                    value = Yielded(type(value).__name__, list(islice(value, FIRST_ITEMS)))
            finally:
                self._ours_since = thread_time()
            encoder.numpy_types.clear()
            reply = ["value", encoder.encode(value), sorted(encoder.numpy_types)]
        except (MemoryError, TooLarge):
            raise
        except BaseException as error:
            self._keyboard.note_exception()
            is_asking = self._keyboard.is_still_asking
            reply = ["value", None, []] if is_asking else ["raised", describe_error(error)]
        if self._reliance:
            self._reliance.check()
        self._reply(reply)

    def _can_use_up(self, iterator: Iterator[Any], variables: dict[str, Any]) -> bool:
        """Return whether no later step of the case can ask for the iterator's items."""
        if self._request["exact"]:
            return False
        named = (*variables.values(), *variables["__builtins__"].values())
        return not self._steps_left or not any(iterator is value for value in named)

    def _reply(self, reply: list[Any]) -> None:
        flush(self._streams)
        reports = ((name, recorder.report()) for name, recorder in self._recorders.items())
        effects = {name: report for name, report in reports if report is not None}
        self._send(*reply, *([effects] if effects else []))

    def _leave(self, status: int | None = None) -> None:
        """End the case here and now: no `except` can catch that. Later cases get a new process."""
        self._scene.status = None if status is None else int(status)
        if status is None:
            flush_open_files()
        try:
            for _ in range(1 + self._steps_left):
                self._reply(["value", None, []])
        except TooLarge as error:
            self._send("too_large", str(error))
        self._send("left")
        self._send("done")
        _exit(0)

    def _count_overhead(self) -> None:
        """Count as our own work all the time between one step's end and the next one's start."""
        if self._ours_since is not None:
            self.overhead += thread_time() - self._ours_since
            self._ours_since = None


def _copies(namespace: dict[str, Any], case: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """Return the names that a group sees, and its own copies of those that it might change.

    A value that cannot be copied is kept from it. It then fails, and is run again alone.
    """
    from copy import deepcopy

    try:
        values = {name: namespace[name] for name in case["copied"] if name in namespace}
        return case["names"], deepcopy(values)
    except Exception:
        return [""], {}
