"""A writer, a checker and an endpoint whose answers a test can foresee."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from rexha_backend.highlights.checker import Checker, Question
from rexha_backend.highlights.critic import Critic, Criticism, Line
from rexha_backend.highlights.writer import Commission, Worded, Writer
from rexha_backend.words import stems


def restated(quote: str) -> Worded:
    """A true statement: the quote itself, as a clause."""
    clause = re.sub("[{}]", "", quote).rstrip(".")
    return Worded(clause[0].lower() + clause[1:], " ".join(clause.split()[:3]))


class WordCritic(Critic):
    """A line is odd if it has "youthful", and generic if it has "great"."""

    def criticise(self, lines: Iterable[Line]) -> dict[Line, Criticism]:
        return {each: Criticism("youthful" not in each.text, "great" not in each.text) for each in lines}


class WordChecker(Checker):
    """A claim holds if its premise has most of its words, and is disputed if only one of them has a "not"."""

    def __init__(self, settings) -> None:
        super().__init__(settings)
        self.critic = WordCritic(settings)

    def probabilities(self, questions: Iterable[Question]) -> dict[Question, float]:
        return {each: float(self._holds(each)) for each in questions}

    def _holds(self, question: Question) -> bool:
        if question.topic == "telling":
            return "great" not in question.claim
        if question.topic == "natural":
            return True
        claim = question.claim.removeprefix("Reviewers say")
        words = stems(claim) - {"doe"}
        alike = len(words & stems(question.premise)) > 0.6 * len(words)
        opposed = (" not " in claim) != (" not " in question.premise)
        return alike and opposed == (question.topic == "disputes")


class ScriptedWriter(Writer):
    num_quotes, is_strong = 3, False

    def __init__(self, word: Callable[[str], Worded | None] = restated, recipe: str = "scripted") -> None:
        super().__init__()
        self._word, self.recipe = word, recipe
        self.asked: list[str] = []  # each group's first quote

    def write(self, commissions: Sequence[Commission]) -> list[list[Worded | None]]:
        self.asked += [group[0].quote for each in commissions for group in each.groups]
        return [[self._word(group[0].quote) for group in each.groups] for each in commissions]

    def close(self) -> None:
        pass


class ScriptedEndpoint(ThreadingHTTPServer):
    """Answers each group with `line` of its first sentence, until it is `down`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.line: Callable[[str], str] = lambda sentence: " | ".join(restated(sentence)[:2])
        self.down = False
        self.instructions: list[str] = []
        self.items: list[dict[str, Any]] = []

    @property
    def settings(self) -> dict[str, Any]:
        url = f"http://127.0.0.1:{self.server_port}/v1"
        return {"summariser": "endpoint", "endpoint_url": url, "endpoint_model": "scripted"}

    def answer(self, instruction: str, request: str) -> dict[str, Any]:
        self.instructions.append(instruction)
        self.items.append(item := json.loads(request))
        text = "\n".join(f"{each['number']} | {self.line(each['sentences'][0])}" for each in item["groups"])
        return {
            "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": len(instruction + request) // 4, "completion_tokens": len(text) // 4},
        }


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedEndpoint

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        body = {} if self.server.down else self.server.answer(*(each["content"] for each in messages))
        self.send_response(200 if body else 503)
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        pass
