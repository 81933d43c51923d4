"""Chooses the column that plays each role, or says exactly which flag would."""

import shlex
from collections.abc import Mapping, Sequence

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.synonyms import ROLES, ranks, simplify
from rexha_backend.ingest.tables import Table

MANY_COLUMNS = frozenset({"status", "hidden", "fact"})  # roles that several columns can play at once
REPEATABLE = MANY_COLUMNS | {"text", "pros", "cons"}  # roles for which several can be named
JOINING = frozenset({"user", "item"})
WHERE_RECORDS_ARE = (
    " It was read as one record: rows were looked for at its top level, and in its arrays of objects with"
    " known column names. Save the rows as an array of their own, or name their columns with --column."
)

Choices = Mapping[str, str | Sequence[str]]


def choices_by_kind(columns: Choices, kinds: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    """Share out `--column` flags: `items.title` names its file; a bare role goes to the first that has it."""
    chosen: dict[str, dict[str, list[str]]] = {kind: {} for kind in kinds}
    for flag, given in columns.items():
        prefix, _, role = flag.strip().lower().rpartition(".")
        takers = [kind for kind in kinds if role in ROLES[kind] and prefix in ("", kind)]
        if not takers:
            roles = "; ".join(f"{kind}: {', '.join(ROLES[kind])}" for kind in kinds)
            raise InvalidInput(f"--column {flag} is not a role of the files given. The roles are {roles}.")
        names = [*chosen[takers[0]].get(role, ()), *([given] if isinstance(given, str) else given)]
        chosen[takers[0]][role] = names = list(dict.fromkeys(names))
        if len(names) > 1 and role not in REPEATABLE:
            raise InvalidInput(
                f"--column {flag} names {' and '.join(map(repr, names))}, but takes one column."
            )
        for kind in takers[1:] if role in JOINING else ():
            chosen[kind][f"{role}?"] = names  # used only if that file has the column too
    return chosen


class Columns:
    """The roles of one table's columns. Choosing the empty name turns a role off."""

    def __init__(self, table: Table, kind: str, chosen: Mapping[str, list[str]] | None = None) -> None:
        self.table, self.kind, self.chosen = table, kind, dict(chosen or {})
        self.roles: dict[str, list[str]] = {}
        for role, names in self.chosen.items():
            if role.endswith("?"):
                if names and names[0] in table.columns and role[:-1] not in self.chosen:
                    self.roles[role[:-1]] = list(names)
            else:
                parts = (part for name in names for part in self._split(role, name) if part)
                self.roles[role] = list(dict.fromkeys(self._find(role, part) for part in parts))
        self._taken = {name for names in self.roles.values() for name in names}

    def all(self, role: str) -> list[str]:
        if role not in self.roles:
            if not (found := self._recognise(role)):
                return []
            self.roles[role] = found
        return self.roles[role]

    def get(self, role: str) -> str:
        """The role's column, or "" if it has none."""
        return next(iter(self.all(role)), "")

    def require(self, role: str, advice: str = "") -> str:
        if name := self.get(role):
            return name
        raise self.fault(f"has no column for the {role}. Add {self.flag(role, 'NAME')}{advice}.")

    def unused(self) -> list[str]:
        used = {name for names in self.roles.values() for name in names}
        return [name for name in self.table.columns if name not in used]

    def flag(self, role: str, name: str) -> str:
        prefix = "" if self.kind in ("reviews", "pairs") else f"{self.kind}."
        return f"--column {shlex.quote(f'{prefix}{role}={name}')}"

    def fault(self, message: str) -> InvalidInput:
        names = [name[:40] for name in self.table.columns]
        listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
        where = WHERE_RECORDS_ARE if self.table.is_one_nested_record else ""
        return InvalidInput(f"{self.table.name} {message} Its columns are: {listed}.{where}")

    def _split(self, role: str, name: str) -> list[str]:
        is_whole = role not in REPEATABLE or simplify(name) in map(simplify, self.table.columns)
        return [name] if is_whole else name.split(",")

    def _find(self, role: str, name: str) -> str:
        alike = [column for column in self.table.columns if simplify(column) == simplify(name)]
        if name in self.table.columns or len(alike) == 1:
            return name if name in self.table.columns else alike[0]
        raise self.fault(f"has no column {name!r}, which {self.flag(role, name)} names.")

    def _recognise(self, role: str) -> list[str]:
        free = {name: simplify(name) for name in self.table.columns if name not in self._taken}
        groups = [[name for name in free if free[name] in rank] for rank in ranks(self.kind, role)]
        if role in MANY_COLUMNS:
            return [name for group in groups for name in group]
        examples = self.table.examples
        for group in groups:  # exports often carry a better-named column with nothing in it
            filled = [name for name in group if name in examples]
            if any(examples[name] != examples[filled[0]] for name in filled):
                flags = " or ".join(self.flag(role, name) for name in filled)
                raise InvalidInput(f"{self.table.name} has several columns for the {role}. Add {flags}.")
            if filled:
                return filled[:1]
        return next((group[:1] for group in groups if group), [])
