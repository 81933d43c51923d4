"""A loopback OpenAI-compatible endpoint that replays a large model's replies to the product's own prompts.

A prompt that has no reply is answered with an empty one, and added to PROMPTS as {"digest", "messages"}.
Have any model answer those, as lines of {"digest", "reply"} in REPLIES, and then build again:

  python -m benchmarks.replay --prompts p.jsonl -- rexha build
  python -m benchmarks.replay --prompts p.jsonl --replies r.jsonl -- rexha build

The command runs with the settings that make this its writer. Without one, they are printed, and the
endpoint serves until it is interrupted.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def read_lines(files: Sequence[Path], field: str, kind: type) -> dict[str, object]:
    """Each line's `field`, by its digest. A later line replaces an earlier."""
    found = {}
    for file in files:
        for number, line in enumerate(file.read_bytes().splitlines(), 1):
            if line.strip():
                with suppress(ValueError, KeyError, TypeError):
                    row = json.loads(line)
                    if isinstance(row[field], kind):
                        found[str(row["digest"])] = row[field]
                        continue
                raise SystemExit(f"{file}, line {number}: expected JSON with `digest` and `{field}`.")
    return found


class Replay(ThreadingHTTPServer):
    request_queue_size = 256  # the most calls that the product has in flight

    def __init__(self, prompts: Path, replies: Sequence[Path], port: int = 0) -> None:
        prompts.touch()
        self._prompts, self._recorded = prompts, set(read_lines([prompts], "messages", list))
        self._replies = read_lines(replies, "reply", str)
        self._lock = threading.Lock()
        self.calls = Counter(replayed=0, unanswered=0, recorded=0)
        super().__init__(("127.0.0.1", port), Handler)

    @property
    def environment(self) -> dict[str, str]:
        return {
            "REXHA_SUMMARISER": "endpoint",
            "REXHA_ENDPOINT_URL": f"http://127.0.0.1:{self.server_port}/v1",
            # A workspace remembers what each model said, even nothing, so new replies need a new name.
            "REXHA_ENDPOINT_MODEL": f"replay-{digest(self._replies)}",
        }

    def reply(self, messages: list[dict[str, object]]) -> object:
        key = digest(messages)
        with self._lock:
            self.calls["replayed" if key in self._replies else "unanswered"] += 1
            if key not in self._replies and key not in self._recorded:
                with self._prompts.open("a", encoding="utf-8", errors="backslashreplace") as file:
                    print(json.dumps({"digest": key, "messages": messages}, ensure_ascii=False), file=file)
                self._recorded.add(key)
                self.calls["recorded"] += 1
        return self._replies.get(key, "")


class Handler(BaseHTTPRequestHandler):
    server: Replay

    def do_POST(self) -> None:
        if not self.path.partition("?")[0].endswith("/chat/completions"):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        try:
            request = json.loads(self.rfile.read(max(0, int(self.headers["Content-Length"]))))
            messages = [{"role": each["role"], "content": each["content"]} for each in request["messages"]]
        except (ValueError, KeyError, TypeError):
            self.send_error(HTTPStatus.BAD_REQUEST, "Expected JSON with messages")
            return
        message = {"role": "assistant", "content": self.server.reply(messages)}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        body = json.dumps({"object": "chat.completion", "model": request.get("model"), "choices": choices})
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_request(self, *_: object) -> None:
        """Calls are counted instead."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--prompts", type=Path, required=True)
    parser.add_argument("--replies", type=Path, nargs="+", default=[])
    parser.add_argument("--port", type=int, default=0, help="default: a free one")
    parser.add_argument("command", nargs="*", help="to run against the endpoint, after --")
    args = parser.parse_args()
    try:
        with Replay(args.prompts, args.replies, args.port) as server:
            status = serve(server, args.command)
    except OSError as error:
        raise SystemExit(error) from None
    print(json.dumps(server.calls), file=sys.stderr)
    sys.exit(status)


def serve(server: Replay, command: Sequence[str]) -> int:
    if not command:
        print("export", *(f"{name}={value}" for name, value in server.environment.items()), flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
        return 0
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        return subprocess.run(command, env=os.environ | server.environment).returncode
    finally:
        server.shutdown()


if __name__ == "__main__":
    main()
