"""Serving the app on loopback, with waitress."""

import logging
import os
import secrets
import socket
from collections.abc import Callable

from waitress.server import create_server

from grader.common.errors import GraderError
from grader.results.marks.packs import Workspace
from grader.review.app import create_app
from grader.review.classroom import Classroom
from grader.review.context import Sitting
from grader.review.publisher import Publisher

_LOOPBACK = "127.0.0.1"


def serve(
    workspace: Workspace,
    marker: str,
    port: int,
    allow_unconfined: bool,
    announce: Callable[[str], None],
) -> None:
    """Give `announce` the address once it answers, and return when interrupted."""
    classroom = Classroom(workspace)
    classroom.now()  # Damaged results are refused here, in the terminal.
    # Waitress warns whenever a browser asks for more files at once than it has threads.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with _listening(port) as listener, Publisher(classroom) as publisher:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(32)
        app = create_app(Sitting(classroom, publisher, marker, allow_unconfined), token, port)
        server = create_server(app, sockets=[listener], ident="grader")
        announce(f"http://{_LOOPBACK}:{port}/?token={token}")
        server.run()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise GraderError(
            f"Port {port} cannot be used: {cause}. Choose another, or leave --port out."
        ) from None
