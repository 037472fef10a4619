"""`grader review` opens the results in a browser, for reading and marking."""

import signal
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from grader.cli.mark import as_option
from grader.cli.options import PATH, results_option, unconfined_option
from grader.common.text import one_line
from grader.results.marks.packs import opened


@click.command()
@click.argument("path", type=PATH, required=False, metavar="[RESULTS|PACK]")
@results_option
@as_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Listen on this port.  [default: any free one]",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and open nothing.")
@unconfined_option
def command(
    path: Path | None,
    results_path: Path,
    name: str,
    port: int,
    no_browser: bool,
    allow_unconfined: bool,
) -> None:
    """Open the results, or a pack, in a local web app: mark, override and export."""
    from grader.review.app import serve

    def announce(address: str) -> None:
        click.echo(f"Reviewing as {name} at {address}")
        click.echo("Each mark is saved as you give it. Press Ctrl+C to stop.")
        if not no_browser:
            # A text-mode browser would block until it is closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    # However the terminal ends it, the reports are brought up to date first.
    for ending in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, ending) and signal.getsignal(getattr(signal, ending)) != signal.SIG_IGN:
            signal.signal(getattr(signal, ending), signal.default_int_handler)
    with opened(path or results_path) as folder, suppress(KeyboardInterrupt):
        serve(folder, name, port, allow_unconfined, announce)
    if folder.pack:
        click.echo(one_line(f"Your marks are in {folder.pack}. Send that file back."))
    else:
        click.echo("Stopped. Every mark is saved.")
