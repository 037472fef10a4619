"""This module starts the command, so that Ctrl-C or SIGTERM at any moment ends it tidily."""

import signal
import sys

_ALREADY_SAID = 130


class _Stopped(KeyboardInterrupt):
    """`_Stopped` is raised for a signal, in place of a plain KeyboardInterrupt.

    Once a plain one has left an `exec`, Python ends by SIGINT whether it was caught or not.
    """


def run() -> None:
    """Run the command. If a signal stops it, exit with 128 plus that signal's number."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise _Stopped

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        from grader.cli import main

        main(prog_name="grader")
    except BaseException as ending:
        status = ending.code if isinstance(ending, SystemExit) else "no status"
        # `review` and `--watch` end well by a signal. Libraries may turn one into another error.
        if not received or not status:
            raise
        if status != _ALREADY_SAID:
            print("\nInterrupted.", file=sys.stderr)
        sys.exit(128 + received[0])
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)


if __name__ == "__main__":
    run()
