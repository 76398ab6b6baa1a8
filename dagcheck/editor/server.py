"""The editor on this machine's own address. Only a page that has the token, and came from here, is served."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from flask import Flask, Response, abort, request, url_for
from werkzeug.serving import WSGIRequestHandler, make_server

from dagcheck.common.wording import printable_lines
from dagcheck.editor.editor import Editor
from dagcheck.editor.page import page_state, whole_page
from dagcheck.errors import DagcheckError
from dagcheck.graph.limits import MAX_FILE_BYTES
from dagcheck.report.page_plots import plot_names, plot_svg

HOST = "127.0.0.1"
POLL_SECONDS = 0.25  # how long a request for the state waits for a check to end
_POLICY = (
    "default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class _QuietHandler(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """Every address holds the token."""


@contextmanager
def serving(editor: Editor) -> Iterator[str]:
    """Yields the page's address."""
    token = secrets.token_urlsafe(24)
    server = make_server(HOST, 0, _application(editor, token), threaded=True, request_handler=_QuietHandler)
    threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
    try:
        yield f"http://{HOST}:{server.port}/?token={token}"
    finally:
        editor.checker.close()
        server.shutdown()


def _application(editor: Editor, token: str) -> Flask:
    app, nonce = Flask(__name__, static_folder=None), secrets.token_urlsafe(16)
    app.config["MAX_CONTENT_LENGTH"] = 2 * MAX_FILE_BYTES

    def state(seen: str | None) -> dict[str, Any]:
        return page_state(
            editor, lambda check, name: url_for("plot", check=check, name=name, token=token), seen
        )

    @app.before_request
    def admit() -> None:
        # Another site can point its own name at this address, or have the browser post to it.
        hosts = [f"{name}:{request.environ['SERVER_PORT']}" for name in (HOST, "localhost")]
        host = request.headers.get("Host")
        if host not in hosts or request.origin not in (None, f"http://{host}"):
            abort(403, "The editor answers only its own page.")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "Open the whole address that dagcheck printed, with its token.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY.format(nonce)
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    @app.get("/")
    def page() -> str:
        return whole_page(editor, nonce)

    @app.get("/state")
    def poll() -> dict[str, Any]:
        editor.checker.wait(POLL_SECONDS)
        return state(request.args.get("seen"))

    @app.post("/command")
    def command() -> tuple[dict[str, Any], int]:
        try:
            question = editor.obey(request.get_json())
        except DagcheckError as refusal:
            return {"refusal": printable_lines(str(refusal))}, 422
        return state(None) | {"question": question and asdict(question)}, 409 if question else 200

    @app.get("/plot/<int:check>/<name>")
    def plot(check: int, name: str) -> Response:
        done = editor.checker.done
        if not (done and done.job.number == check and done.report and name in plot_names(done.report)):
            abort(404)
        return Response(plot_svg(done.report, name), mimetype="image/svg+xml")

    return app
