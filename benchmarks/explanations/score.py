"""The figures, from the graders' answers and the key."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ValidationError

from benchmarks.explanations.key import KEY_FILE, SHEETS, Key, Text
from benchmarks.highlights.score import Grade, _read_answers, _share
from rexha_backend import types
from rexha_backend.cli import describe


class Answer(BaseModel):
    grade: Grade | Literal["empty"]
    fault: str | None = None
    convincing: bool | None = None
    prefer: Literal["a", "b", "neither"] | None = None


Graded = Sequence[tuple[Text, Answer]]


def score(folder: Path) -> dict[str, Any]:
    """A text without a whole answer is left out of the figures, and listed with the reason."""
    if not (folder / KEY_FILE).exists():
        raise SystemExit(f"{folder} has no {KEY_FILE}. `sample` writes it.")
    key = Key.model_validate_json((folder / KEY_FILE).read_bytes())
    answers, problems = _read_answers(folder / SHEETS)
    graded = []
    for text in key.texts:
        try:
            graded.append((text, _checked(text, answers.pop(text.name, {}))))
        except ValueError as error:
            problems.append(
                f"{text.name}: {types.describe(error) if isinstance(error, ValidationError) else error}"
            )
    problems += [f"{name}: no such text" for name in answers]

    def by(field: str) -> dict[str, Any]:
        values = dict.fromkeys(getattr(text, field) for text in key.texts)
        return {
            value: _figures([pair for pair in graded if getattr(pair[0], field) == value]) for value in values
        }

    faults = [
        {"text": text.name, "grade": answer.grade, "fault": answer.fault or "", "served": text.served.text}
        | (
            {"grade": f"{answer.grade}, unconvincing link"}
            if text.is_linked and not answer.convincing
            else {}
        )
        for text, answer in graded
        if answer.grade != "ship" or (text.is_linked and not answer.convincing)
    ]
    figures = {"overall": _figures(graded), "readers": by("reader"), "catalogues": by("catalogue")}
    return {"round": key.round, **figures, "faults": faults, "not_scored": problems}


def render(result: dict[str, Any]) -> str:
    faults = [
        f"{each['text']} {each['grade']} ({each['fault']}): {each['served']}" for each in result["faults"]
    ]
    figures = {name: value for name, value in result.items() if name not in ("faults", "not_scored")}
    return "\n".join([describe(figures), *faults, *(f"Not scored: {each}" for each in result["not_scored"])])


def _checked(text: Text, fields: dict[str, Any]) -> Answer:
    if not text.served.text:
        return Answer(grade="empty")
    if not fields:
        raise ValueError("no answer")
    answer = Answer.model_validate(fields)
    if text.is_linked and answer.convincing is None:
        raise ValueError("its link is not judged")
    if text.served_side and not answer.prefer:
        raise ValueError("its two wordings are not compared")
    return answer


def _figures(graded: Graded) -> dict[str, Any]:
    links = [answer.convincing for text, answer in graded if text.is_linked]
    compared = [(text.served_side, answer.prefer) for text, answer in graded if text.served_side]
    return {
        "texts": len(graded),
        **{
            grade: _share(answer.grade == grade for _, answer in graded)
            for grade in (*get_args(Grade), "empty")
        },
        "generated": _share(text.served.source == "generated" for text, _ in graded if text.served.text),
        "links": len(links),
        "convincing": _share(map(bool, links)),
        "compared": len(compared),
        "generated_preferred": _share(side == choice for side, choice in compared),
        "composed_preferred": _share(choice not in (side, "neither") for side, choice in compared),
    }
