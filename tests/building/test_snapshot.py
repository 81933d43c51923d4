import numpy as np
import pytest

from rexha_backend.building import build, hold_out, snapshot
from rexha_backend.errors import InvalidInput
from rexha_backend.graph import Embeddings, load_interactions, train_graph
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.retrieval.index import Index
from rexha_backend.store.database import upsert
from rexha_backend.store.schema import metadata, profiles, reference_explanations, reviews, vectors
from rexha_backend.versions import active_version
from tests.building.shop import PARENT, VARIANT, dump, fill, write_review

SECRET = "The xylophone is bright and the xylophone is sturdy."


def test_a_held_out_pair_reaches_neither_profiles_nor_retrieval_nor_the_graph(shop, tmp_path):
    write_review(shop, 100, 1, PARENT, SECRET)
    write_review(shop, 101, 1, VARIANT, "The xylophone is smooth.")
    write_review(shop, 102, None, PARENT, SECRET)  # syndicated
    write_review(shop, 103, 2, 2, SECRET.upper() + "  !")
    write_review(shop, 104, 3, 3, "They would like the xylophone.")  # a copy of the reference
    with shop.store.write() as conn:
        rows = [{"user_key": 1, "item_key": VARIANT, "text": "They would like the xylophone."}]
        upsert(conn, reference_explanations, [*rows, {"user_key": 2, "item_key": 3, "text": "Kept."}])
    build(shop)
    assert "xylophone" in str(dump(shop, profiles))

    copy = snapshot(shop, [(1, PARENT)], tmp_path / "snapshot")

    assert not [t.name for t in metadata.sorted_tables if "xylophone" in str(dump(copy, t)).lower()]
    assert dump(copy, reviews) == [row for row in dump(shop, reviews) if row[0] < 100]
    assert dump(copy, reference_explanations) == [(2, 3, "Kept.")]
    version = active_version(copy)
    with Index(copy, version.collection, 384) as index:
        (found,) = index.search(Encoder(version.encoder, copy.settings).encode([SECRET]), 100)
    assert sorted(found) == [row[0] for row in dump(copy, reviews)]
    with copy.store.read() as conn:
        edges = load_interactions(conn)
    assert (1, PARENT) not in zip(edges.user_keys, edges.item_keys, strict=True)
    np.testing.assert_array_equal(Embeddings.load(version.graph_file).user(1), train_graph(edges).user(1))


def test_a_snapshot_reuses_what_the_pairs_did_not_touch(shop, built_shop, tmp_path, monkeypatch):
    write_review(shop, 100, 1, PARENT, SECRET)
    build(shop)
    encoded: list[str] = []
    encode = Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    copy = snapshot(shop, [(1, PARENT)], tmp_path / "snapshot", keep_model=True)
    assert len(encoded) < 5
    # The latent query's means are those of a shop that never had the review.
    assert dump(copy, vectors, "stamp") == dump(built_shop, vectors, "stamp")
    assert active_version(copy).graph_file.read_bytes() == active_version(shop).graph_file.read_bytes()


def test_a_snapshot_never_overwrites_another_folder(built_shop, tmp_path):
    (tmp_path / "precious").write_text("mine")
    with pytest.raises(InvalidInput, match="not a snapshot"):
        snapshot(built_shop, [], tmp_path)
    assert (tmp_path / "precious").exists()


def test_hold_out_takes_each_users_last_review_with_text(workspace):
    fill(workspace)
    write_review(workspace, 100, 1, 6, "")
    write_review(workspace, 101, None, 6, "Nobody's.")
    with workspace.store.read() as conn:
        assert sorted(hold_out(conn)) == [(user, 1 + (user + 3) % 6) for user in range(1, 9)]
        assert hold_out(conn, 3, seed=1) == hold_out(conn, seed=1)[:3] != hold_out(conn, 3, seed=2)
        assert hold_out(conn, min_history=4) == [(1, 5)]
        everything = hold_out(conn, per_user=9, min_history=0, temporal=False)
        assert len(everything) == 32 - 5  # items keep a review; item 6 has the anonymous one
