"""The clause that names an item's features. No model words it."""

from collections.abc import Sequence

# None gives a number, so each is true of a feature that one author praises.
_WITH_KIND = ("{kind} {is} {also}praised for {its} {names}", "{kind} {also}{wins} praise for {its} {names}")
_WITHOUT_KIND = ("there is {also}praise for the {names}", "praise {also}goes to the {names}")
_SINGULAR = {"is": "is", "wins": "wins", "its": "its"}
_PLURAL = {"is": "are", "wins": "win", "its": "their"}


def praised_for(
    names: Sequence[str], kind: str = "", also: bool = False, style: int = 0, apart: Sequence[str] = ()
) -> str:
    """`kind` is empty, or like "this capo" or "these strings". `apart` are names of another sort."""
    frames, forms = _WITH_KIND if kind else _WITHOUT_KIND, agreeing(kind)
    clause = frames[style % len(frames)].format(kind=kind, names=_listed(names), also="also " * also, **forms)
    return f"{clause}, as well as {forms['its'] if kind else 'the'} {_listed(apart)}" if apart else clause


def agreeing(kind: str) -> dict[str, str]:
    return _PLURAL if is_plural(kind) else _SINGULAR


def is_plural(kind: str) -> bool:
    return kind.startswith("these ")


def _listed(names: Sequence[str]) -> str:
    """A name with an "and" of its own, such as "mac and cheese", needs a comma to set it apart."""
    *others, last = names
    comma = "," * any(" and " in name for name in names)
    return f"{', '.join(others)}{comma} and {last}" if others else last
