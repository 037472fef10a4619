"""Nothing of a student's runs or loads, and nobody but the marker gets in."""

import base64
import json
import socket
import threading
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from grader.report.prose import prose
from grader.review.classroom import key_of
from tests.marks.course import hand_in

NAME = "<img src=x onerror=window.ran=1>"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADU"
    "lEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


@pytest.fixture
def listener():
    """A server of the test's own, which notes every request."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.path)
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", heard
        server.shutdown()


def hostile_markup(at):
    return (
        f"</textarea></pre><script>window.ran=1</script><script src={at}/script></script>"
        f"<img src={at}/img onerror=window.ran=1><a href={at}/link>link</a>"
        f"<iframe src={at}/frame></iframe><link rel=stylesheet href={at}/css>"
        f"<p style=background:url({at}/style)>styled</p><meta http-equiv=refresh content=0;{at}/go>"
    )


def hostile_submission(at):
    markup = hostile_markup(at)
    svg = f'<svg xmlns="http://www.w3.org/2000/svg"><image href="{at}/svg"/>{markup}</svg>'
    code = f"def total(n):\n    print({markup!r})  # {markup}\n    raise ValueError({markup!r})\n"
    proof = (
        f"Hostile proof {markup}\n\n![remote]({at}/markdown) [link]({at}/link) <{at}/auto>\n\n"
        rf"$\href{{{at}/href}}{{x}}$ $\text{{{markup}}}$ $\style{{background:url({at}/s)}}{{x}}$"
    )
    notebook = json.loads(hand_in(code, proof))
    bundles = [
        {"text/html": f"<table><tr><td>{markup}</td></tr></table>"},
        {"text/html": markup},
        {"text/markdown": proof},
        {"application/javascript": "window.ran=1"},
        {"image/svg+xml": svg},
        {"image/png": f'" onerror=window.ran=1 src="{at}/png'},
        {"image/png": PIXEL},
    ]
    notebook["cells"][0]["outputs"] = [
        *({"output_type": "display_data", "data": data} for data in bundles),
        {"output_type": "stream", "name": "stdout", "text": markup},
        {"output_type": "error", "ename": markup, "evalue": markup, "traceback": [markup]},
    ]
    files = {"a.ipynb": json.dumps(notebook), "b.html": markup, "c.svg": svg, "d.md": proof}
    return {f"{NAME}/{name}": content for name, content in files.items()}


class Audit(HTMLParser):
    """Collects whatever in a page could run, or reach beyond the app."""

    def __init__(self, markup):
        super().__init__()
        self.found = []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            own = (value or "").startswith(("/", "#", "data:image/")) and value[:2] != "//"
            if name.startswith("on") or name in ("style", "http-equiv"):
                self.found.append((tag, name))
            elif name in ("src", "href", "action") and not own:
                self.found.append((tag, value))
        if tag == "script" and not dict(attributes).get("src", "").startswith("/static/"):
            self.found.append(tag)


def test_nothing_of_a_students_runs_or_loads(course, listener, serve, open_tab):
    at, heard = listener
    assert len(Audit(hostile_markup(at)).found) >= 8
    course.regrade(hostile_submission(at))
    course.mark(NAME, "small", 1, comments=(hostile_markup(at),))
    review, key = serve(course.path), key_of(NAME)
    page = open_tab(review)
    paths = [
        *("/", "/history", f"/student/{key}", f"/student/{key}/copy/total"),
        *(f"/mark/total/{name}/{key}" for name in ("small", "proof")),
        f"/group/total/small/code?like={key}",
        *(
            f"/student/{key}/files/{number}{view}"
            for view in ("/view", "")
            for number in (4, 3, 2, 1)
        ),
    ]
    for path in paths:
        response = page.goto(review.at(path))
        assert response.status == 200
        # The markup must be clean by itself, with the content policy only behind it.
        assert Audit(response.text()).found == [], path
        assert page.evaluate("window.ran") is None

    expect(page.locator("h1")).to_have_text(NAME)
    frame = page.frame_locator("iframe[sandbox='']")
    expect(frame.get_by_text("Hostile proof").first).to_be_visible()
    expect(frame.locator(f"img[src$='{PIXEL}']")).to_have_js_property("naturalWidth", 1)
    assert heard == []
    page.goto(f"{at}/control")
    assert "/control" in heard


@pytest.mark.parametrize(
    "headers",
    [{"Host": "rebound.invalid"}, {"Origin": "http://localhost:1"}, {"Origin": "null"}],
)
def test_another_host_or_origin_is_refused(client, course, headers):
    client.environ_base.pop("HTTP_ORIGIN")
    client.set_cookie("grader-80", "secret", domain="rebound.invalid")
    assert client.get("/").status_code == 200
    assert client.get("/", headers=headers).status_code == 403
    course.mark("ada", score=4)
    assert client.post("/history/1/undo", headers=headers).status_code == 403
    assert client.post("/history/1/undo").status_code == 403
    assert course.outcome("ada") == ("marked", 4)


def test_every_address_needs_the_token(client):
    app = client.application
    stranger = app.test_client()
    filled = {"key": "k", "question": "q", "criterion": "c", "likeness": "l", "filename": "app.js"}
    filled |= {"number": 1, "command": "audit", "version": 1, "tag": "t", "name": "n", "other": "o"}
    for rule in app.url_map.iter_rules():
        path = rule.build({name: filled[name] for name in rule.arguments})[1]
        method = "POST" if "POST" in rule.methods else "GET"
        for query in ("", "?token=wrong", "?token=é"):
            response = stranger.open(
                path + query, method=method, headers={"Origin": "http://localhost"}
            )
            assert response.status_code == 403, path


def test_the_token_leaves_the_address_and_pages_have_a_strict_policy(client):
    response = client.get("/history?token=secret&page=2")
    assert response.location == "/history?page=2"
    assert "HttpOnly" in response.headers["Set-Cookie"]
    for path in ("/", "/no-such-page"):
        policy = client.get(path).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


def test_attachments_are_reachable_but_never_opened_as_pages(client, course):
    files = {"a.ipynb": hand_in(), "b.pdf": b"%PDF-1.4 proof", "c.png": base64.b64decode(PIXEL)}
    course.regrade({f"fay/{name}": content for name, content in files.items()})
    at = f"/student/{key_of('fay')}/files"
    pdf = client.get(f"{at}/2/download")
    assert (pdf.data, pdf.mimetype) == (files["b.pdf"], "application/octet-stream")
    assert pdf.headers["Content-Disposition"].startswith("attachment")
    picture = client.get(f"{at}/3/view")
    assert PIXEL in picture.text
    assert picture.headers["Content-Security-Policy"].startswith("sandbox;")
    assert client.get(f"{at}/4/download").status_code == 404


def test_a_port_in_use_is_explained(course):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = course.run("review", "--no-browser", "--port", port, status=2)
    assert f"Port {port} cannot be used" in said


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("a<b and c>d", "a&lt;b and c&gt;d"),
        ("ways[i](n)", "ways[i](n)"),
        ("n<sup>2</sup>", "n<sup>2</sup>"),
        ("$a_i * b_i * c$", "<msub><mi>b</mi><mi>i</mi></msub>"),
        (r"\(x^2\)", "<msup>"),
        (r"$\text{if a<b}$", "a&lt;b"),
        ("$$\n\\frac{1}{2}\n$$", "<mfrac>"),
        ("`$x$`", "<code>$x$</code>"),
        ("$x^$", "<code>$x^$</code>"),
        (r"$\def\a{\a\a}\a$", r"<code>$\def"),
        (f"![](data:image/png;base64,{PIXEL})", f'<img src="data:image/png;base64,{PIXEL}"'),
    ],
)
def test_prose_keeps_its_meaning(source, shown):
    assert shown in prose(source)
