"""Drives the system's Firefox over WebDriver BiDi. Playwright needs commands that Firefox ESR lacks."""

import json
import socket
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from websocket import WebSocket, create_connection

from tests.calls import eventually

KEYS = {"Enter": "\ue007"}


class Page:
    """The few of a Playwright page's methods that the main path needs."""

    def __init__(self, connection: WebSocket, address: str) -> None:
        self._connection, self._address, self._ids = connection, address, count(1)
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]
        self.keyboard = self

    def goto(self, path: str) -> None:
        self._send("browsingContext.navigate", context=self._tab, url=self._address + path, wait="complete")

    def evaluate(self, expression: str) -> Any:
        script = {"expression": f"JSON.stringify(({expression}) ?? null)", "awaitPromise": False}
        outcome = self._send("script.evaluate", target={"context": self._tab}, **script)
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])

    def press(self, key: str) -> None:
        self.type(KEYS.get(key, key))

    def type(self, text: str) -> None:
        strokes = [{"type": kind, "value": letter} for letter in text for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self._send("input.performActions", context=self._tab, actions=[keyboard])

    def _send(self, method: str, **params: Any) -> Any:
        self._connection.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        answer = json.loads(self._connection.recv())  # no event is subscribed to
        assert answer["type"] == "success", answer
        return answer["result"]


@contextmanager
def open_firefox(program: str, profile: Path, address: str) -> Iterator[Page]:
    with socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))
        _confine(profile, nowhere.getsockname()[1])
        command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
        with subprocess.Popen(command) as process:
            try:
                notice = profile / "WebDriverBiDiServer.json"
                port = json.loads(eventually(lambda: notice.exists() and notice.read_text()))["ws_port"]
                url = f"ws://127.0.0.1:{port}/session"
                connection = create_connection(url, 180, suppress_origin=True, http_no_proxy=["127.0.0.1"])
                with closing(connection):
                    yield Page(connection, address)
            finally:
                process.terminate()


def _confine(profile: Path, port: int) -> None:
    """All but loopback goes to a proxy at `port`, where nothing listens."""
    proxy = {"type": 1, "failover_direct": False, "allow_bypass": False}
    proxy |= {"http": "127.0.0.1", "http_port": port, "ssl": "127.0.0.1", "ssl_port": port}
    preferences = {f"network.proxy.{name}": value for name, value in proxy.items()}
    preferences["network.dns.disabled"] = True
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines))
