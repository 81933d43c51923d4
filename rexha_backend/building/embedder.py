"""Vectors for reviews and profiles, with each distinct text embedded once."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from rexha_backend.building.profiler import Built
from rexha_backend.digest import digest
from rexha_backend.edits.overviews import update_overviews
from rexha_backend.highlights.highlight import Tally
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.store.database import batched
from rexha_backend.store.derived import put_profiles
from rexha_backend.store.owners import still_current
from rexha_backend.store.vectors import (
    delete_review_vectors,
    embedded_tallies,
    profile_stamp,
    put_vectors,
    review_vectors,
)
from rexha_backend.types import Subject
from rexha_backend.workspace import Workspace

REMEMBERED_TEXTS = 100_000  # about 100 MB at 384 dimensions
ENCODE_BATCH = 2000


class Embedder:
    """Vectors are handled as the bytes of float16[dimensions], as they are stored."""

    def __init__(self, workspace: Workspace, model: str, encoder_key: str) -> None:
        self._workspace, self._store, self._model = workspace, workspace.store, model
        self.encoder_key = encoder_key
        self.texts_embedded = 0
        self._known: OrderedDict[str, bytes] = OrderedDict()

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self._model, self._workspace.settings)

    def save(self, kind: Subject, built: Sequence[Built]) -> None:
        """A profile and its vectors commit together, so that a server never reads one without the other."""
        of_review = self._review_vectors(kind, built)
        owners = [profile.owner for profile in built]
        self._remember_statements(kind, [owner.key for owner in owners])
        statements = [profile.tally.statements() for profile in built]
        of_text = self._embed(text for texts in statements for text in texts)
        rows, stamped = {}, {}
        for profile, texts in zip(built, statements, strict=True):
            key, revision, recipe = profile.owner.key, profile.owner.revision, profile.recipe
            total = np.zeros(self.encoder.dimensions)
            for review_key in profile.summaries:
                total += np.frombuffer(of_review[review_key], np.float16)
            mean = (total / max(1, len(profile.summaries))).astype(np.float16)  # equation 7
            data = b"".join([mean.tobytes(), *(of_text[text] for text in texts)])
            stamped[key] = profile_stamp(revision, recipe), data
            content = {"text": profile.text, "tally": profile.tally.model_dump_json()}
            rows[key] = {"kind": kind, "subject_key": key, "revision": revision, "recipe": recipe} | content
        with self._store.write() as conn:
            current = sorted(still_current(conn, kind, owners))
            put_profiles(conn, kind, [rows[key] for key in current])
            put_vectors(conn, self.encoder_key, kind, {key: stamped[key] for key in current})
            if kind == "item":
                update_overviews(conn, current)

    def _review_vectors(self, kind: Subject, built: Sequence[Built]) -> dict[int, bytes]:
        owner_of = {row.key: profile.owner.key for profile in built for row in profile.owner.reviews}
        summaries = {key: text for profile in built for key, text in profile.summaries.items()}
        found = {}
        for keys in batched(owner_of, ENCODE_BATCH):
            with self._store.read() as conn:
                stored = {row.subject_key: row for row in review_vectors(conn, self.encoder_key, keys)}
            emptied = [key for key in stored if key not in summaries]
            stale = {}
            for key in filter(summaries.__contains__, keys):
                stamp = digest(summaries[key])
                if key in stored and stored[key].stamp == stamp:
                    found[key] = self._known[summaries[key]] = stored[key].data
                else:
                    stale[key] = stamp
            of_text = self._embed(summaries[key] for key in stale)
            found |= {key: of_text[summaries[key]] for key in stale}
            if stale or emptied:
                with self._store.write() as conn:
                    current = still_current(conn, kind, [profile.owner for profile in built])
                    written = {key: (stale[key], found[key]) for key in stale if owner_of[key] in current}
                    put_vectors(conn, self.encoder_key, "review", written)
                    emptied = [key for key in emptied if owner_of[key] in current]
                    delete_review_vectors(conn, self.encoder_key, emptied)
        return found

    def _remember_statements(self, kind: Subject, keys: list[int]) -> None:
        """Most of a changed profile's statements were embedded for its last revision."""
        with self._store.read() as conn:
            embedded = embedded_tallies(conn, self.encoder_key, kind, keys)
        for tally, data in embedded:
            texts = Tally.model_validate_json(tally).statements()
            matrix = np.frombuffer(data, np.float16).reshape(1 + len(texts), -1)
            self._known.update(zip(texts, map(np.ndarray.tobytes, matrix[1:]), strict=True))

    def _embed(self, texts: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(texts))
        for batch in batched([text for text in wanted if text not in self._known], ENCODE_BATCH):
            matrix = self.encoder.encode(batch).astype(np.float16)
            self._known.update(zip(batch, map(np.ndarray.tobytes, matrix), strict=True))
            self.texts_embedded += len(batch)
        found = {text: self._known[text] for text in wanted}
        for text in wanted:
            self._known.move_to_end(text)
        while len(self._known) > REMEMBERED_TEXTS:
            self._known.popitem(last=False)
        return found
