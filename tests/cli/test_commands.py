import json
import subprocess
import sys

import pytest

from rexha_backend.cli import demo, main
from rexha_backend.processes.children import environment_for
from rexha_backend.settings import load_settings


@pytest.fixture
def rexha(capsys, monkeypatch):
    def run(workspace, *arguments):
        monkeypatch.setattr("os.environ", environment_for(workspace.settings))
        return main(arguments), capsys.readouterr().out

    return run


def test_help_loads_no_heavy_library():
    code = (
        "import sys, contextlib\nfrom rexha_backend.cli import main\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "assert not {'numpy', 'sqlalchemy', 'grpc', 'torch'} & set(sys.modules)"
    )
    assert b"explain" in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout


def test_explain_and_recommend(rexha, shop):
    code, printed = rexha(shop.workspace, "explain", shop.users[0], shop.items[0], "--json")
    assert (code, json.loads(printed)["item_id"]) == (0, shop.items[0])
    code, printed = rexha(shop.workspace, "explain", shop.users[0], "missing", "--json")
    assert (code, json.loads(printed)["error"]["status"]) == (2, "NOT_FOUND")
    code, printed = rexha(shop.workspace, "recommend", shop.users[0], "--count", "2")
    assert code == 0 and printed.startswith("1. ") and "\n2. " in printed
    assert rexha(shop.workspace, "explain", "u", "i", "--max-length", "3")[0] == 2


def test_keys(rexha, workspace):
    code, key = rexha(workspace, "keys", "create", "shop", "--scope", "write")
    assert code == 0 and key.startswith("rexha_")
    assert not any(key.strip().encode() in file.read_bytes() for file in workspace.path.glob("store*"))
    for mistake in (["create", "shop"], ["create"], ["revoke", "other"]):
        assert rexha(workspace, "keys", *mistake)[0] == 2
    listed = json.loads(rexha(workspace, "keys", "revoke", "shop", "--json")[1])
    assert listed == [{"name": "shop", "scope": "write", "revoked": True}]


def test_block(rexha, workspace):
    rexha(workspace, "block", "--word", "Cheap!", "--item", "a", "b")
    assert rexha(workspace, "block", "--remove", "--item", "a", "unlisted")[0] == 2
    listed = json.loads(rexha(workspace, "block", "--remove", "--item", "b", "--json")[1])
    assert listed == {"words": ["cheap"], "items": ["a"], "reviews": []}


def test_settings_reach_a_child_unchanged(monkeypatch):
    chosen = load_settings(
        plugins=("audit",), rating_scale=(0, 10), verify=False, database_url="sqlite:///a b"
    )
    monkeypatch.setattr("os.environ", environment_for(chosen))
    assert load_settings().model_dump() == chosen.model_dump()


def test_a_child_does_not_fall_back_on_a_database_that_its_parent_overrode(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rexha.toml").write_text('database_url = "sqlite:///real"')
    monkeypatch.setattr("os.environ", environment_for(load_settings(database_url=None)))
    assert load_settings().database_url is None


@pytest.mark.parametrize("cached", [False, True])
def test_the_demo_announces_its_downloads_before_any_starts(monkeypatch, capsys, cached):
    said_by_then = []
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: "a/file" if cached else None)
    monkeypatch.setattr(
        "rexha_backend.hub.model_folder", lambda _: said_by_then.append(capsys.readouterr().err)
    )
    demo.download(settings := load_settings())
    if cached:
        assert not said_by_then and not capsys.readouterr().err
    else:
        first, *later = said_by_then
        assert later == ["", "", ""] and "four models" in first and "about 1384 MB" in first
        assert all(model in first for model in (settings.llm, settings.encoder, settings.verifier))
