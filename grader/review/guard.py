"""This module limits who may talk to the app, and what a browser may do with its pages."""

import hmac
from urllib.parse import urlencode

from flask import Flask, Response, redirect, request
from werkzeug import Response as AnyResponse

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "frame-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def guard(app: Flask, token: str, port: int) -> None:
    suffix = "" if port == 80 else f":{port}"
    hosts = (f"127.0.0.1{suffix}", f"localhost{suffix}")
    # Cookies ignore ports, and two reviews may be open at once.
    cookie = f"grader-{port}"

    def is_token(given: str) -> bool:
        return hmac.compare_digest(given.encode("utf-8", "replace"), token.encode())

    @app.before_request
    def admit() -> AnyResponse | None:
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        if host not in hosts:
            return _refusal(f"This app answers only at http://{hosts[0]}/.")
        reads = request.method in ("GET", "HEAD")
        if origin != f"http://{host}" and not (reads and origin is None):
            return _refusal("This request did not come from the app's own pages.")
        if reads and is_token(request.args.get("token", "")):
            # The token leaves the address, so that no history or screenshot holds it.
            rest = urlencode([pair for pair in request.args.items(True) if pair[0] != "token"])
            response = redirect((request.path if request.url_rule else "/") + (rest and f"?{rest}"))
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
            return response
        if not is_token(request.cookies.get(cookie, "")):
            return _refusal("Open the address that `grader review` printed, with its token.")
        return None

    @app.after_request
    def harden(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response


def _refusal(message: str) -> Response:
    return Response(message + "\n", 403, mimetype="text/plain")
