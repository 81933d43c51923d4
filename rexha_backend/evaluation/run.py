"""`rexha evaluate`: explain held-out pairs from a snapshot that lacks them, and score the texts."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import Timeout

from rexha_backend.building import snapshot
from rexha_backend.errors import InvalidInput, NotReady, RexhaError
from rexha_backend.evaluation import cases as selection
from rexha_backend.evaluation.bertscore import BertScore
from rexha_backend.evaluation.cases import MIN_CASES, Case
from rexha_backend.evaluation.ranking import rank_held_out
from rexha_backend.evaluation.results import Evaluation, Example, Split
from rexha_backend.evaluation.scoring import measure, tables
from rexha_backend.explain.explainer import Explainer
from rexha_backend.graph import Embeddings
from rexha_backend.llm.endpoint import Endpoint
from rexha_backend.progress import progress
from rexha_backend.store import Connection
from rexha_backend.store.targets import has_references
from rexha_backend.types import Explanation, Query
from rexha_backend.versions import ModelVersion, active_version
from rexha_backend.workspace import Workspace

DEFAULT_PAIRS, MAX_PAIRS = 200, 20_000
CONSTANT_CANDIDATES = 64


def evaluate(
    workspace: Workspace, pairs: int = DEFAULT_PAIRS, split: Split = "temporal", gptscore: bool = False
) -> Evaluation:
    """Score the active version. With `gptscore`, texts and references go to the configured endpoint."""
    if not MIN_CASES <= pairs <= MAX_PAIRS:
        raise InvalidInput(f"Evaluation takes from {MIN_CASES} to {MAX_PAIRS:,} pairs.")
    settings, version = workspace.settings, active_version(workspace)
    with workspace.store.read() as conn:
        cases, notes = _choose(conn, version, pairs, split, settings.seed)
        supplied = has_references(conn)
    held_out, references = [case.pair for case in cases], [case.reference for case in cases]

    with ExitStack() as stack:
        judge = stack.enter_context(Endpoint(settings)) if gptscore else None
        if judge:
            # A wrong address or key should fail before the long steps.
            judge.complete([("user", "Reply with 1.")], 1)
        scratch = stack.enter_context(_scratch_folder(workspace))
        copy = snapshot(workspace, held_out, scratch / "snapshot", keep_model=version.trained)
        stack.enter_context(closing(copy.store))
        own, shuffled = _explain(copy, cases)
        with copy.store.read() as conn:
            ranking = rank_held_out(conn, Embeddings.load(active_version(copy).graph_file), held_out)
            candidates = selection.sample_references(conn, CONSTANT_CANDIDATES, settings.seed)
        # The shared cache would keep vectors of these reviews after their authors were erased.
        bertscore = BertScore(settings.model_copy(update={"cache": scratch}))
        texts = {
            "rexha": [explanation.text for explanation in own],
            "shuffled_user": [explanation.text for explanation in shuffled],
            "constant": [bertscore.most_central(candidates)] * len(cases),
        }
        systems = {name: measure(outputs, references, bertscore, judge) for name, outputs in texts.items()}

    scores, gains = tables(systems)
    if unrated := sum(len(cases) - row["gptscore"].count for row in scores.values() if gptscore):
        notes.append(f"GPTScore leaves out {unrated} replies that were not a number from 0 to 100.")
    examples = [
        Example(
            item_id=case.item_id,
            title=case.title,
            reference=case.reference,
            texts={name: outputs[number] for name, outputs in texts.items()},
            f1={name: system.values["bertscore_f1"][number] for name, system in systems.items()},
        )
        for number, case in enumerate(cases)
    ]
    return Evaluation(
        model_version=version.id,
        split=split,
        seed=settings.seed,
        pairs=len(cases),
        references="supplied" if supplied else "reviews",
        judge=settings.endpoint_model if gptscore else None,
        sources=dict(Counter(explanation.source for explanation in own)),
        personalised=sum(explanation.personalised for explanation in own),
        scores=scores,
        gains=gains,
        ranking=ranking,
        notes=notes,
        examples=examples,
    )


def _choose(
    conn: Connection, version: ModelVersion, limit: int, split: Split, seed: int
) -> tuple[list[Case], list[str]]:
    """The cases, and notes on whatever may have seen them."""
    notes, cases = [], []
    if version.trained and split == "temporal":
        cases = selection.load_cases(conn, version.reserved, limit)
    if len(cases) < MIN_CASES:
        cases = selection.choose_cases(conn, limit, seed, temporal=split == "temporal")
        if version.trained:
            notes.append(
                "The scores may be too high: the explainer and its graph may have trained on these pairs."
            )
    if len(cases) < MIN_CASES:
        raise NotReady(
            f"Evaluation needs {MIN_CASES} users who have a supplied reference, or a built review of an item "
            f"with other reviews, and found {len(cases)}."
        )
    if len(cases) < limit:
        notes.append(f"Only {len(cases):,} pairs could be held out.")
    if version.graph_supplied:
        notes.append("The embeddings were supplied: Recall and NDCG are too high if they saw these pairs.")
    if version.tuned_encoder:
        notes.append("The encoder was fine-tuned, and may have seen the held-out reviews.")
    return cases, notes


@contextmanager
def _scratch_folder(workspace: Workspace) -> Iterator[Path]:
    """A fixed place in the workspace, because it holds reviews: erasure can find what a killed run left."""
    folder = workspace.path / "evaluation"
    try:
        lock = workspace.lock("evaluation").acquire(timeout=0)
    except Timeout:
        raise NotReady("This workspace is already being evaluated.") from None
    with lock:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _explain(copy: Workspace, cases: Sequence[Case]) -> tuple[list[Explanation], list[Explanation]]:
    """Each item explained to its own user, and to the previous pair's.

    Not the next pair's, whose reference is the one that specificity subtracts.
    """
    queries = [
        Query(user_id=user.user_id, item_id=case.item_id)
        for number, case in enumerate(cases)
        for user in (case, cases[number - 1])
    ]
    explanations = []
    with Explainer(copy) as explainer, progress("Explaining", len(queries), "pair") as bar:
        for result in explainer.explain_many(queries):
            if isinstance(result, RexhaError):
                raise result
            explanations.append(result)
            bar.update()
    return explanations[0::2], explanations[1::2]
