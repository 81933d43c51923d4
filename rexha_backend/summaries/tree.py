"""The k-ary aggregation tree (section 2.2 of the Rexha paper), updated one path at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

from rexha_backend.digest import digest
from rexha_backend.summaries.summariser import Job, Summariser
from rexha_backend.types import Subject

Place = tuple[int, int]  # level, position. The children of (l, p) are (l - 1, k * p ... k * p + k - 1).


@dataclass(frozen=True)
class Node:
    digest: str
    text: str
    sources: list[int]


class Tree:
    """`leaves` maps each distinct text to the reviews that say it, and `nodes` is the last build's tree."""

    def __init__(
        self, kind: Subject, title: str, leaves: Mapping[str, list[int]], nodes: Mapping[Place, Node]
    ) -> None:
        self.kind, self.title = kind, title
        self.nodes = dict(nodes)
        self.changed: set[Place] = set()
        """Places set or removed since the caller last cleared this."""
        self._level = 0
        self._weights = self._place(leaves)  # the highest finished level: position -> leaves beneath

    @property
    def finished(self) -> bool:
        # A lone leaf still gets a parent, so that every root has passed through the summariser.
        return not self._weights or (self._level > 0 and len(self._weights) == 1)

    @property
    def root(self) -> Node | None:
        return next((self.nodes[self._level, position] for position in self._weights), None)

    @property
    def second_layer(self) -> list[Node]:
        """The root's children."""
        return [node for (level, _), node in sorted(self.nodes.items()) if level == self._level - 1]

    def _place(self, leaves: Mapping[str, list[int]]) -> dict[int, int]:
        """A leaf keeps its position. A new one takes the position just vacated, else the lowest free one."""
        old = {node.text: position for (level, position), node in self.nodes.items() if level == 0}
        vacated = sorted(position for text, position in old.items() if text not in leaves)
        taken = set(old.values())
        free = chain(vacated, (position for position in count() if position not in taken))
        weights = {}
        # The paper places reviews at random; the order of their digests is random, yet repeatable.
        for key, text in sorted((digest(text), text) for text in leaves):
            position = old[text] if text in old else next(free)
            self.put((0, position), Node(key, text, sorted(leaves[text])))
            weights[position] = 1
        return weights

    def put(self, place: Place, node: Node) -> None:
        if self.nodes.get(place) != node:
            self.nodes[place] = node
            self.changed.add(place)

    def climb(self, group_size: int, recipe: str) -> list[tuple[Place, Node, Job]]:
        """Move up a level. Returns the nodes there whose text the caller must write and `put`."""
        self.trim(above=False)
        groups: dict[int, list[int]] = defaultdict(list)
        for position in sorted(self._weights):
            groups[position // group_size].append(position)
        unwritten = []
        for position, members in groups.items():
            place = (self._level + 1, position)
            children = [self.nodes[self._level, member] for member in members]
            parts = tuple((child.text, self._weights[m]) for child, m in zip(children, members, strict=True))
            key = digest(recipe, self.kind, self.title, parts)
            sources = sorted(chain.from_iterable(child.sources for child in children))
            if self._level > 0 and len(children) == 1:  # already a summary
                self.put(place, Node("", children[0].text, sources))
            elif (old := self.nodes.get(place)) and old.digest == key:
                self.put(place, Node(key, old.text, sources))
            else:
                unwritten.append((place, Node(key, "", sources), Job(self.kind, self.title, parts)))
        self._weights = {p: sum(self._weights[m] for m in members) for p, members in groups.items()}
        self._level += 1
        return unwritten

    def trim(self, above: bool) -> None:
        """Remove this level's nodes that have no leaves any more and, if asked, all higher levels."""
        for level, position in list(self.nodes):
            if (above and level > self._level) or (level == self._level and position not in self._weights):
                del self.nodes[level, position]
                self.changed.add((level, position))


def grow(trees: Sequence[Tree], summariser: Summariser, group_size: int) -> Iterator[None]:
    """Finish the trees, a level of all of them at a time. Yields whenever there is work worth saving."""
    while unfinished := [tree for tree in trees if not tree.finished]:
        level = [(tree, *entry) for tree in unfinished for entry in tree.climb(group_size, summariser.recipe)]
        for start in range(0, len(level), summariser.batch_size):
            batch = level[start : start + summariser.batch_size]
            texts = summariser.summarise([job for *_, job in batch])
            for (tree, place, node, _), text in zip(batch, texts, strict=True):
                tree.put(place, Node(node.digest, text, node.sources))
            yield
    for tree in trees:
        tree.trim(above=True)
    yield
