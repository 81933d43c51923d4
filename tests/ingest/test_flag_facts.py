"""A catalogue's yes and no, as far as the shopper."""

from rexha_backend import from_tables


def test_a_no_is_never_a_reason(tmp_path):
    items = [{"id": "flask", "title": "Flask", "leakproof": 0, "material": "steel"}]
    bought = [{"user": "ann", "item": "mug", "text": "It is light."}]
    places = {"workspace": tmp_path / "workspace", "database_url": None, "milvus_uri": None}
    with from_tables(bought, items, summariser="extractive", **places) as explainer:
        explanation = explainer.explain("bob", "flask", generate=False)
    assert "steel" in explanation.text
    assert "leakproof" not in explanation.model_dump_json()
