"""Estimates for `rexha build --dry-run`, which reads the real reviews, with a stand-in for the LLM."""

from collections.abc import Iterable, Sequence

from rexha_backend.building.profiler import Profiler
from rexha_backend.building.report import BuildReport
from rexha_backend.highlights.writer import Commission, Writer, prompt_lines
from rexha_backend.llm.chat import Usage
from rexha_backend.llm.endpoint import Reply, Turns
from rexha_backend.progress import progress
from rexha_backend.settings import Settings
from rexha_backend.store.database import get_meta, set_meta
from rexha_backend.store.owners import CHUNK_REVIEWS, KINDS, chunks, load_owners, stale_keys
from rexha_backend.words import clip
from rexha_backend.workspace import Workspace

CHARS_PER_TOKEN = 4.2  # English reviews
TEMPLATE_TOKENS = 16
REPLY_CHARS = 240
TOKENS_A_STATEMENT = 20
REVIEWS_PER_SECOND = 25  # everything but the LLM, on two CPU cores
ASSUMED_TOKENS_PER_SECOND = {"shipped": 400, "local": 50, "endpoint": 1000}
FEWEST_TIMED_CALLS = 8


class StandIn:
    """Replies with as much of the prompt's reviews as a typical summary holds."""

    def count(self, turns: Turns) -> int:
        return TEMPLATE_TOKENS + round(sum(len(text) for _, text in turns) / CHARS_PER_TOKEN)

    def complete_many(self, conversations: Iterable[Turns], max_tokens: int) -> list[Reply]:
        replies = []
        for turns in conversations:
            text = clip(turns[-1][1].partition("\n- ")[2].replace("\n- ", " "), REPLY_CHARS)
            replies.append(Reply(text, False, self.count(turns), round(len(text) / CHARS_PER_TOKEN)))
        return replies

    def close(self) -> None:
        pass


def record_speed(workspace: Workspace, profiler: Profiler) -> None:
    usage = profiler.usage
    if usage.calls >= FEWEST_TIMED_CALLS:
        with workspace.store.write() as conn:
            set_meta(conn, f"seconds_per_call {profiler.author_recipe}", usage.seconds / usage.calls)


def cost_of(usage: Usage, settings: Settings) -> float | None:
    if settings.summariser != "endpoint" or not settings.endpoint_price:
        return None
    sent, received = settings.endpoint_price
    return round((sent * usage.prompt_tokens + received * usage.completion_tokens) / 1e6, 4)


def estimate(workspace: Workspace, profiler: Profiler, encoder_key: str, report: BuildReport) -> None:
    """Fill in what a build would do. `profiler` has a stand-in."""
    store, writer = workspace.store, profiler.writer
    for kind in KINDS:
        with store.read() as conn:
            keys = stale_keys(conn, kind, profiler.recipe(conn, kind), encoder_key)
        setattr(report, f"{kind}s", len(keys))
        with progress(f"Estimating {kind}s", len(keys), kind) as bar:
            # Only the paper's trees give an LLM any work on users.
            rehearsed = keys if kind == "item" or profiler.has_trees else ()
            for chunk in chunks(store, kind, rehearsed, CHUNK_REVIEWS):
                with store.read() as conn:
                    owners = load_owners(conn, kind, chunk)
                if writer:
                    _rehearse(writer, profiler.commissions(owners))
                else:
                    profiler.profile(kind, owners)
                bar.update(len(chunk))
        if kind == "item":  # every review has one
            report.reviews_read = profiler.readings.reviews_read
    report.summariser = usage = profiler.usage
    report.cost = cost_of(usage, workspace.settings)
    with store.read() as conn:
        per_call = get_meta(conn, f"seconds_per_call {profiler.author_recipe}")
    if not usage.calls:
        usage.seconds = 0.0
    elif per_call:
        usage.seconds = round(usage.calls * per_call, 1)
        report.notes.append(f"The time assumes {per_call:.2g} s a call, as measured in this workspace.")
    else:
        speed = ASSUMED_TOKENS_PER_SECOND[workspace.settings.summariser]
        usage.seconds = round(usage.tokens / speed, 1)
        report.notes.append(
            f"The time assumes {speed} tokens a second. A build here will measure the real speed."
        )
    report.seconds = round(usage.seconds + report.reviews_read / REVIEWS_PER_SECOND, 1)


def _rehearse(writer: Writer, commissions: Sequence[Commission]) -> None:
    """Count the writer's calls and tokens."""
    groups = [group for each in commissions for group in each.groups]
    received = writer.usage.completion_tokens + TOKENS_A_STATEMENT * len(groups)
    if not writer.is_strong:
        writer.usage.calls += len(groups)
        characters = sum(len(line) for group in groups for line in prompt_lines(group))
        writer.usage.prompt_tokens += round(characters / CHARS_PER_TOKEN)
    elif commissions:
        writer.write(commissions)
    writer.usage.completion_tokens = received
