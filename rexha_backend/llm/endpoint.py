"""A client for the chat completions of an OpenAI-compatible endpoint."""

import json
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import httpx

from rexha_backend.errors import InvalidInput, Unavailable
from rexha_backend.settings import EndpointSettings

if TYPE_CHECKING:
    from openai import APIStatusError

Turns = Sequence[tuple[str, str]]  # (role, content)

ATTEMPTS = 6
REASONING_TOKENS = 4096
# A chat template may write the opening tag itself, and a reply that was cut short lacks the closing one.
_THOUGHTS = re.compile(r"\A.*</think>|\A\s*<think>.*", re.DOTALL)


class Refused(InvalidInput):
    """The endpoint will not take this request, and asking again would not help."""


@dataclass(frozen=True)
class Reply:
    """`text` may be empty. `truncated` means that the model ran out of tokens."""

    text: str
    truncated: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass(frozen=True)
class _Dialect:
    """What this model takes. No API tells, so it is learnt from the first replies."""

    limit: str = "max_tokens"  # some servers ignore its successor in silence, so it is tried first
    greedy: bool = True
    reasoning_tokens: int = 0


class Endpoint:
    """Completions, greedy where the model allows, at most `endpoint_concurrency` at a time. Thread-safe."""

    def __init__(self, settings: EndpointSettings) -> None:
        import openai  # it takes most of a second, which those who use no endpoint are spared

        if not settings.endpoint_url or not settings.endpoint_model:
            raise InvalidInput("Set endpoint_url and endpoint_model to use an OpenAI-compatible endpoint.")
        try:
            url = httpx.URL(settings.endpoint_url)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise InvalidInput("endpoint_url should look like http://127.0.0.1:8080/v1.")
        self._key = settings.endpoint_key.get_secret_value().strip() if settings.endpoint_key else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise InvalidInput("endpoint_key has characters that an HTTP header cannot hold.")
        self.model, self._host = settings.endpoint_model, url.host
        self._client = openai.OpenAI(
            base_url=str(url.copy_with(query=None)),
            default_query=dict(url.params),
            api_key=self._key or "none",
            timeout=openai.Timeout(settings.endpoint_timeout, connect=10),
            max_retries=ATTEMPTS - 1,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # reviews go to this host alone
        )
        # The OPENAI_* variables belong to an account that need not be this endpoint's.
        unsent = ["OpenAI-Organization", "OpenAI-Project", *([] if self._key else ["Authorization"])]
        self._headers = dict.fromkeys(unsent, openai.omit)
        self._pool = ThreadPoolExecutor(settings.endpoint_concurrency, "endpoint")
        self._dialect = _Dialect(reasoning_tokens=settings.endpoint_reasoning_tokens or 0)

    def complete(self, turns: Turns, max_tokens: int) -> Reply:
        return self.complete_many([turns], max_tokens)[0]

    def complete_many(self, conversations: Iterable[Turns], max_tokens: int) -> list[Reply]:
        """One reply for each conversation, in order. The first failure cancels the calls not yet sent."""
        return list(self._pool.map(lambda turns: self.ask(turns, max_tokens), conversations))

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._client.close()

    def __enter__(self) -> "Endpoint":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ask(self, turns: Turns, max_tokens: int) -> Reply:
        """One call with its retries, on the caller's thread and outside the concurrency bound.

        `max_tokens` is for the answer. A model that reasons gets more, and its reasoning is left out.
        """
        import openai

        dialect = self._dialect
        while True:  # each turn of the loop changes one part of the dialect for good
            try:
                reply, reasoned = _parse(self._send(turns, max_tokens, dialect))
            except openai.APIStatusError as error:
                if (adapted := _adapt(dialect, error)) == dialect:
                    raise self._describe(error) from None
                dialect = adapted
            except openai.APIConnectionError as error:
                raise self._silent(type(error).__name__) from None
            else:
                if not (reasoned and reply.truncated and not dialect.reasoning_tokens):
                    break
                dialect = replace(dialect, reasoning_tokens=REASONING_TOKENS)
        if dialect != _Dialect():
            self._dialect = dialect
        # Cut short with no sign of where its reasoning ends, the text may be all reasoning.
        unfinished = dialect.reasoning_tokens and reply.truncated and not reasoned
        return replace(reply, text="") if unfinished else reply

    def _send(self, turns: Turns, max_tokens: int, dialect: _Dialect) -> str:
        options: dict[str, Any] = {
            "messages": [{"role": role, "content": content} for role, content in turns],
            dialect.limit: max_tokens + dialect.reasoning_tokens,
        }
        if dialect.greedy:
            options["temperature"] = 0
        create = self._client.chat.completions.with_raw_response.create
        return create(model=self.model, extra_headers=self._headers, **options).text

    def _describe(self, error: "APIStatusError") -> Exception:
        status = f"HTTP {error.status_code}"
        if error.status_code in (408, 409, 429) or error.status_code >= 500:  # those that the client retries
            wait = error.response.headers.get("Retry-After", "")[:40]
            return self._silent(f"{status}, with Retry-After {wait}" if wait else status)
        detail = error.response.text.replace(self._key, "***") if self._key else error.response.text
        return Refused(f"The endpoint refused the request with {status}: {detail[:300]!r}")

    def _silent(self, fault: str) -> Unavailable:
        return Unavailable(f"The endpoint at {self._host} did not answer in up to {ATTEMPTS} tries: {fault}.")


def _adapt(dialect: _Dialect, error: "APIStatusError") -> _Dialect:
    """Without what the error objects to. Only some servers fill in `param`, so the words count too."""
    if error.status_code not in (400, 422):
        return dialect
    if "max_completion_tokens" in error.message and re.search(
        "unsupported|not supported", error.message, re.I
    ):
        allowance = dialect.reasoning_tokens or REASONING_TOKENS
        dialect = replace(dialect, limit="max_completion_tokens", reasoning_tokens=allowance)
    return replace(dialect, greedy=False) if "temperature" in error.message else dialect


def _parse(text: str) -> tuple[Reply, bool]:
    """The reply, and whether the model is seen to have reasoned first."""
    try:
        body = json.loads(text)
        choice, usage = body["choices"][0], body.get("usage") or {}
        message = choice["message"]
        content = message.get("content") or ""
        chunks = content if isinstance(content, list) else [{"type": "text", "text": content}]
        answer, tags = _THOUGHTS.subn("", "".join(part["text"] for part in chunks if part["type"] == "text"))
        signs = (
            tags,
            any(part["type"] == "thinking" for part in chunks),
            message.get("reasoning_content") or message.get("reasoning"),
            (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
        )
        reply = Reply(
            text=answer.strip(),
            truncated=choice.get("finish_reason") == "length",
            prompt_tokens=int(usage.get("prompt_tokens") or 0),
            completion_tokens=int(usage.get("completion_tokens") or 0),
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InvalidInput("The endpoint's answer is not a chat completion. Check endpoint_url.") from None
    return reply, any(signs)
