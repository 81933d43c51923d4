import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psutil
import pytest

from benchmarks import services
from rexha_backend.errors import Unavailable
from rexha_backend.processes.children import environment_for
from rexha_backend.retrieval import cells, milvus
from rexha_backend.retrieval.encoder import unit
from rexha_backend.retrieval.index import Index
from rexha_backend.retrieval.milvus import Milvus
from rexha_backend.settings import load_settings
from rexha_backend.store.database import upsert
from rexha_backend.store.schema import vectors
from rexha_backend.workspace import Workspace

POINTS = unit(np.random.default_rng(0).normal(size=(300, 16))).astype(np.float16).astype(np.float32)


def put(workspace, rows: dict[int, int], encoder="e"):
    """Give each review key the vector of that row of POINTS."""
    with workspace.store.write() as conn:
        for key, row in rows.items():
            fields = {"stamp": str(row), "data": POINTS[row].astype(np.float16).tobytes()}
            upsert(conn, vectors, [{"encoder": encoder, "kind": "review", "subject_key": key} | fields])


def nearest(index, *rows):
    return [keys[0] for keys in index.search(POINTS[list(rows)], 1)]


@pytest.fixture
def index(workspace):
    put(workspace, {key: key for key in range(50)})
    put(workspace, {99: 99}, encoder="another")
    with Index(workspace, "reviews", 16) as index:
        assert index.sync("e") == 50
        yield index


def test_search_is_exact(index):
    assert index.search(POINTS[90:100], 5) == np.argsort(-POINTS[90:100] @ POINTS[:50].T)[:, :5].tolist()


def test_sync_sends_only_what_changed(workspace, index):
    assert index.sync("e") == 0
    put(workspace, {3: 103, 60: 60, 61: 61})
    with workspace.store.write() as conn:
        conn.execute(vectors.delete().where(vectors.c.subject_key == 4))
    assert index.sync("e", [61]) == 1
    assert index.sync("e") == 3
    assert nearest(index, 103, 60, 61) == [3, 60, 61]
    assert sorted(index.search(POINTS[:1], 100)[0]) == sorted({*range(50), 60, 61} - {4})


def test_an_index_that_lost_rows_or_files_is_rebuilt(workspace, index):
    with closing(Milvus(workspace)) as other:
        other.call("delete", "reviews", ids=[7])
    assert index.sync("e") == 50
    assert nearest(index, 7) == [7]
    index.close()
    shutil.rmtree(workspace.path / "milvus")
    with pytest.raises(Unavailable):
        nearest(index, 7)
    assert index.sync("e", [1]) == 50


def test_rebuilding_leaves_no_deleted_vector_on_disk(workspace, index):
    def on_disk():
        files = (file for file in (workspace.path / "milvus").rglob("*") if file.is_file())
        return any(POINTS[4].tobytes() in file.read_bytes() for file in files)

    assert on_disk()
    with workspace.store.write() as conn:
        conn.execute(vectors.delete().where(vectors.c.subject_key == 4))
    with Index(workspace, "reviews", 16) as reader:
        assert nearest(reader, 4) == [4]
        assert index.rebuild("e") == 49
        assert nearest(reader, 4) != [4]
    assert not on_disk()


def test_a_half_filled_index_answers_nobody_until_any_sync_completes_it(index, monkeypatch):
    write = Index._write

    def write_one_and_die(self, partition, rows, points):
        write(self, partition, rows[:1], points[:1])
        raise InterruptedError

    with monkeypatch.context() as patched, pytest.raises(InterruptedError):
        patched.setattr(Index, "_write", write_one_and_die)
        index.rebuild("e")
    with pytest.raises(Unavailable, match="being filled"):
        nearest(index, 7)
    assert index.sync("e", [1]) == 49
    assert nearest(index, 7) == [7]


def test_a_large_collection_is_searched_by_cells(workspace, index, monkeypatch):
    monkeypatch.setattr(cells, "WHOLE_ROWS", 100)
    monkeypatch.setattr(cells, "CELL_ROWS", 10)
    put(workspace, {key: key for key in range(200)})
    assert index.sync("e") == 200
    put(workspace, {5: 250})
    assert index.sync("e") == 1
    assert nearest(index, 250, *range(10, 20)) == [5, *range(10, 20)]
    found = index.search(POINTS[:8], 200)
    assert found == [index.search(POINTS[row : row + 1], 200)[0] for row in range(8)]
    assert all(len(keys) == len(set(keys)) < 150 for keys in found)


def test_writers_take_turns(workspace, index):
    def sync(_):
        with Index(workspace, "reviews", 16) as other:
            return other.sync("e")

    put(workspace, {key: key for key in range(50, 80)})
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(sync, range(3))) == [0, 0, 30]


def test_a_killed_holder_leaves_no_server_and_is_replaced(workspace, index):
    index.close()
    code = (
        "import sys, pathlib; from rexha_backend.retrieval.milvus import Lite;"
        "lite = Lite(pathlib.Path(sys.argv[1])); print(lite.uri(), flush=True); input()"
    )
    command = [sys.executable, "-c", code, workspace.path / "milvus"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        try:
            uri = holder.stdout.readline().strip()
            put(workspace, {70: 70})
            assert index.sync("e") == 1
            assert uri.endswith(f":{holder.pid}")
            assert not psutil.Process(holder.pid).net_connections("tcp")
        finally:
            holder.kill()
    assert nearest(index, 70, 2) == [70, 2]
    index.close()
    assert not list(workspace.path.rglob("socket-*"))


@pytest.mark.parametrize("name", ["w", "a long name, with 100% of it odd? " * 4])
def test_lite_is_private_and_is_reached_from_another_network_namespace(tmp_path_factory, name):
    isolated = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("needs user namespaces")
    (folder := tmp_path_factory.mktemp("n") / name).mkdir(mode=0o755)
    workspace = Workspace(load_settings(workspace=folder))
    put(workspace, {1: 1})
    code = (
        "from rexha_backend.retrieval.milvus import Milvus, Workspace;"
        "print(Milvus(Workspace()).call('has_collection', 'reviews'))"
    )
    with Index(workspace, "reviews", 16) as index:
        index.sync("e")
        command = [*isolated, sys.executable, "-c", code]
        assert subprocess.check_output(command, env=environment_for(workspace.settings)).strip() == b"True"
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_call_survives_the_holder_leaving_in_the_middle(workspace, index, monkeypatch):
    send = Milvus._send

    def send_after_closing(*args):
        index.close()
        return send(*args)

    put(workspace, {70: 70})
    with Index(workspace, "reviews", 16) as other:
        monkeypatch.setattr(Milvus, "_send", send_after_closing)
        assert other.sync("e") == 1
        assert nearest(other, 70) == [70]


def test_copies_of_a_workspace_keep_apart_on_one_server(tmp_path, monkeypatch):
    monkeypatch.setattr(milvus, "CONNECT_SECONDS", 1)
    with services.milvus(load_settings(), tmp_path / "server") as server:
        uri = f"http://name:secret@127.0.0.1:{server.port}"
        workspace = Workspace(load_settings(workspace=tmp_path / "workspace", milvus_uri=uri))
        put(workspace, {1: 1, 2: 2})
        workspace.store.close()
        copy = Workspace(
            load_settings(workspace=shutil.copytree(workspace.path, tmp_path / "c"), milvus_uri=uri)
        )
        put(workspace, {3: 3})
        with Index(workspace, "reviews", 16) as index, Index(copy, "reviews", 16) as other:
            assert (index.sync("e"), other.sync("e")) == (3, 2)
            assert nearest(index, 3) == [3] != nearest(other, 3)
        with (
            Index(workspace, "missing", 16) as missing,
            pytest.raises(Unavailable, match=r"not (found|exist)"),
        ):
            nearest(missing, 2)
    assert not (workspace.path / "milvus/data").exists()
    with pytest.raises(Unavailable) as caught:
        nearest(index, 2)
    assert "secret" not in str(caught.value)


def test_a_collection_that_a_kill_left_half_dropped_is_made_again(workspace):
    put(workspace, {key: key for key in range(5)})
    with Index(workspace, "reviews", 16) as index:
        index.sync("e")
    (workspace.path / "milvus/data/collections/reviews/schema.json").unlink()
    with Index(workspace, "reviews", 16) as index:
        index.sync("e")
        assert nearest(index, 3) == [3] and index.count() == 5
