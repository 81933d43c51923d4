"""A round's figures, from its graders' answers and its key."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field, ValidationError

from benchmarks.highlights.key import GRADED, KEY_FILE, SHEETS, Entry, Key
from rexha_backend import types
from rexha_backend.cli import describe

Grade = Literal["ship", "useless", "embarrassing", "misleading"]


class Verdict(BaseModel):
    grade: Grade
    fault: str | None = None


class Counted(Verdict):
    authors: int = Field(ge=0)


class Answer(BaseModel):
    reasons: list[str]
    named: int = Field(ge=0, le=3)
    highlights: list[Counted] = []
    explanation: Verdict | None = None


Graded = Sequence[tuple[Entry, Answer]]


def score(folder: Path) -> dict[str, Any]:
    """An item without a whole answer is left out of the figures, and listed with the reason."""
    if not (folder / KEY_FILE).exists():
        raise SystemExit(f"{folder} has no {KEY_FILE}. `sample` writes it.")
    key = Key.read(folder / KEY_FILE)
    answers, problems = _read_answers(folder / SHEETS)
    graded = []
    for entry in key.entries:
        try:
            graded.append((entry, _checked(entry, answers.pop(entry.name, None))))
        except ValueError as error:
            reason = types.describe(error) if isinstance(error, ValidationError) else error
            problems.append(f"{entry.name}: {reason}")
    problems += [f"{name}: no such item" for name in answers]
    catalogues = dict.fromkeys(entry.catalogue for entry in key.entries)
    return {
        "round": key.round,
        "summariser": key.summariser,
        "overall": _figures(graded),
        "catalogues": {
            name: _figures([pair for pair in graded if pair[0].catalogue == name]) for name in catalogues
        },
        "faults": [fault for entry, answer in graded for fault in _faults(entry, answer)],
        "not_scored": problems,
    }


def render(result: dict[str, Any]) -> str:
    faults = [
        f"{each['item']} {each['of']} {each['grade']} ({each['fault']}): {each['text']}"
        for each in sorted(result["faults"], key=lambda each: each["grade"])
    ]
    figures = {name: value for name, value in result.items() if name not in ("faults", "not_scored")}
    return "\n".join([describe(figures), *faults, *(f"Not scored: {each}" for each in result["not_scored"])])


def _read_answers(folder: Path) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """The lines about one item are merged, and a later field replaces an earlier."""
    answers, problems = defaultdict(dict), []
    for file in sorted(folder.glob("*.jsonl")):
        for number, line in enumerate(file.read_bytes().splitlines(), 1):
            try:
                if line.strip():
                    fields = json.loads(line)
                    answers[fields["item"]] |= fields
            except (ValueError, KeyError, TypeError):
                problems.append(f"{file.name}, line {number}: not a JSON object with an `item`")
    return answers, problems


def _checked(entry: Entry, fields: dict[str, Any] | None) -> Answer:
    if fields is None:
        raise ValueError("no answer")
    answer = Answer.model_validate(fields if entry.explanation else fields | {"explanation": None})
    wanted = len(entry.highlights[:GRADED])
    if not wanted <= len(answer.highlights) <= len(entry.highlights):
        raise ValueError(f"{len(answer.highlights)} highlights are graded, of {wanted}")
    if entry.explanation and not answer.explanation:
        raise ValueError("its explanation is not graded")
    return answer.model_copy(update={"highlights": answer.highlights[:wanted]})


def _figures(graded: Graded) -> dict[str, Any]:
    top = [
        pair for entry, answer in graded for pair in zip(entry.highlights, answer.highlights, strict=False)
    ]
    miscounts = [_miscount(shown.reviewers, verdict.authors) for shown, verdict in top]
    texts = [answer.explanation.grade if answer.explanation else "empty" for _, answer in graded]
    return {
        "items": len(graded),
        "two_of_three_reasons": _share(answer.named >= 2 for _, answer in graded),
        "top_three": {
            "graded": len(top),
            "missing": GRADED * len(graded) - len(top),  # silence raises the shares below, so read this too
            **{grade: _share(verdict.grade == grade for _, verdict in top) for grade in get_args(Grade)},
            "quoted": _share(shown.quoted for shown, _ in top),
            "ship_if_written": _share(verdict.grade == "ship" for shown, verdict in top if not shown.quoted),
            "ship_if_quoted": _share(verdict.grade == "ship" for shown, verdict in top if shown.quoted),
        },
        "counts": {name: _share(each == name for each in miscounts) for name in ("close", "high", "low")},
        "explanations": {
            grade: _share(each == grade for each in texts) for grade in (*get_args(Grade), "empty")
        },
    }


def _miscount(ours: int, theirs: int) -> str:
    """Close is within a quarter of the grader's count, or within one."""
    return "close" if abs(ours - theirs) <= max(1, theirs / 4) else "high" if ours > theirs else "low"


def _share(flags: Iterable[bool]) -> float | None:
    listed = list(flags)
    return round(sum(listed) / len(listed), 3) if listed else None


def _faults(entry: Entry, answer: Answer) -> Iterator[dict[str, Any]]:
    def fault(of: str, grade: str, reason: str | None, text: str) -> dict[str, Any]:
        names = {"item": entry.name, "item_id": entry.item_id}
        return names | {"of": of, "grade": grade, "fault": reason or "", "text": text}

    if answer.named < 2:
        shown = "; ".join(each.label for each in entry.highlights)
        yield fault("reasons", "missed", f"names {answer.named} of: {'; '.join(answer.reasons)}", shown)
    for number, (each, verdict) in enumerate(zip(entry.highlights, answer.highlights, strict=False), 1):
        of, text = f"{'quote' if each.quoted else 'statement'} {number}", f"[{each.label}] {each.text}"
        if verdict.grade != "ship":
            yield fault(of, verdict.grade, verdict.fault, text)
        if (side := _miscount(each.reviewers, verdict.authors)) != "close":
            yield fault(of, f"count {side}", f"{each.reviewers}, against {verdict.authors}", text)
    if not answer.explanation:
        yield fault("explanation", "empty", "no text", "")
    elif answer.explanation.grade != "ship":
        yield fault("explanation", answer.explanation.grade, answer.explanation.fault, entry.explanation)
