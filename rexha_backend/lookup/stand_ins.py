"""A profile of quotes for an item that has none yet: it is new, or an erasure has just withdrawn its own."""

import threading
from dataclasses import replace
from functools import lru_cache

from cachetools import TTLCache

from rexha_backend.building.blocked import unblocked, with_blocked_reports
from rexha_backend.building.languages import open_models
from rexha_backend.building.readings import Readings
from rexha_backend.highlights.checker import Checker
from rexha_backend.highlights.commonness import UNMEASURED
from rexha_backend.highlights.highlight import Tally
from rexha_backend.highlights.items import Item
from rexha_backend.highlights.workings import Workings
from rexha_backend.lookup.profiles import Profile
from rexha_backend.reading.opinions import UNREAD
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.store.derived import stored_workings
from rexha_backend.store.languages import load_languages
from rexha_backend.store.lookups import ItemRow
from rexha_backend.store.owners import load_owners
from rexha_backend.workspace import Workspace

MOST_READ = 16  # reviews that a request reads for an item, which takes about half a second
MOST_GROUPED = 300


class StandIns:
    def __init__(self, workspace: Workspace, checker: Checker) -> None:
        self._store, settings = workspace.store, workspace.settings
        self._models = lru_cache(maxsize=1)(lambda languages: open_models(settings, languages, checker, None))
        self._tallies: TTLCache[ItemRow, Tally] = TTLCache(1000, 60)
        self._lock = threading.Lock()

    def profile(self, unbuilt: Profile, row: ItemRow, encoder: Encoder | None) -> Profile:
        tally = self._remembered(row)
        vectors = encoder.encode(tally.statements()) if encoder else unbuilt.vectors
        return replace(unbuilt, tally=tally, vectors=vectors).edited()

    def _remembered(self, row: ItemRow) -> Tally:
        with self._lock:
            if (tally := self._tallies.get(row)) is None:
                self._tallies[row] = tally = self._tally(row.owner)
        return tally

    def _tally(self, key: int) -> Tally:
        with self._store.read() as conn:
            owners = load_owners(conn, "item", [key])
            reader, highlighter = self._models(load_languages(conn))
            # With the ids of its withdrawn highlights, so that what was hidden stays so.
            members = Workings.model_validate_json(stored_workings(conn, [key]).get(key, "{}")).members
        if not owners:
            return Tally(provisional=True)
        [owner] = owners
        read = Readings(self._store, reader, save=False).of_owners(owners, MOST_READ)[key]
        reviews = unblocked(owner, read)
        # Every rating counts, but only dangers and the latest opinions are grouped.
        older = [
            review if any(o.safety for o in review.reading.opinions) else review._replace(reading=UNREAD)
            for review in reviews[:-MOST_GROUPED]
        ]
        grouped = [*older, *reviews[-MOST_GROUPED:]]
        item = Item(owner.id, owner.title, (), grouped, Workings(members=members), ())
        ((tally, _),) = highlighter.tallies([item], UNMEASURED, write=False)
        return with_blocked_reports(tally, owner, read).model_copy(update={"provisional": True})
