"""The paper's trees of summaries, whose roots are the profiles that its prompt reads."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence

from rexha_backend.digest import digest
from rexha_backend.store.database import batched
from rexha_backend.store.derived import delete_nodes, put_nodes, stored_nodes
from rexha_backend.store.owners import Owner, still_current
from rexha_backend.summaries.extractive import paragraph
from rexha_backend.summaries.summariser import Job, Summariser
from rexha_backend.summaries.tree import Node, Place, Tree, grow
from rexha_backend.types import Subject
from rexha_backend.workspace import Workspace


class Trees:
    """Saves nodes as it goes, unless `dry_run`."""

    def __init__(self, workspace: Workspace, summariser: Summariser, dry_run: bool) -> None:
        settings = workspace.settings
        self._store, self.summariser, self._dry_run = workspace.store, summariser, dry_run
        self._aggregation, self._group_size = settings.aggregation, settings.group_size
        self.recipe = digest(summariser.recipe, self._aggregation, self._group_size)

    def texts(self, kind: Subject, owners: Sequence[Owner], summaries: Mapping[int, str]) -> dict[int, str]:
        """By owner's key, from the summaries by review key."""
        old_nodes = self._load_nodes(kind, [owner.key for owner in owners])
        trees = {
            owner.key: Tree(kind, owner.title, self._leaves(kind, owner, summaries), old_nodes[owner.key])
            for owner in owners
        }
        group_size = sys.maxsize if self._aggregation in ("direct", "random") else self._group_size
        for _ in grow(list(trees.values()), self.summariser, group_size):
            if not self._dry_run:
                self._save_nodes(kind, owners, trees)
        return {key: self._text(tree) for key, tree in trees.items()}

    def rewrite(self, summaries: list[str]) -> list[str]:
        """Each review's summary in the summariser's words."""
        jobs = [Job("review", "", ((self.summariser.leaf(text), 1),)) for text in summaries]
        return [paragraph(text) for text in self.summariser.summarise(jobs)]

    def _text(self, tree: Tree) -> str:
        if self._aggregation == "second-layer":
            return " ".join(paragraph(node.text) for node in tree.second_layer)
        return paragraph(tree.root.text) if tree.root else ""

    def _leaves(self, kind: Subject, owner: Owner, summaries: Mapping[int, str]) -> dict[str, list[int]]:
        leaves = defaultdict(list)
        for row in owner.reviews:
            if summary := summaries.get(row.key):
                catalogue = (row.item_title, row.item_description) if kind == "user" else ()
                leaves[self.summariser.leaf(summary, *catalogue)].append(row.key)
        if self._aggregation == "random":  # one group's worth; sorting by digest is a repeatable shuffle
            return {text: leaves[text] for text in sorted(leaves, key=digest)[: self._group_size]}
        return leaves

    def _load_nodes(self, kind: Subject, keys: list[int]) -> dict[int, dict[Place, Node]]:
        found: dict[int, dict[Place, Node]] = defaultdict(dict)
        with self._store.read() as conn:
            for row in stored_nodes(conn, kind, keys):
                found[row.subject_key][row.level, row.position] = Node(row.digest, row.text, row.sources)
        return found

    def _save_nodes(self, kind: Subject, owners: Sequence[Owner], trees: dict[int, Tree]) -> None:
        changes = []
        for key, tree in trees.items():
            for level, position in tree.changed:
                place = {"kind": kind, "subject_key": key, "level": level, "position": position}
                node = tree.nodes.get((level, position))
                changes.append(place | vars(node) if node else place)
            tree.changed.clear()
        for rows in batched(changes):
            with self._store.write() as conn:
                current = still_current(conn, kind, owners)
                rows = [row for row in rows if row["subject_key"] in current]
                put_nodes(conn, (row for row in rows if "text" in row))
                delete_nodes(conn, [row for row in rows if "text" not in row])
