import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rexha_backend.errors import InvalidInput, NotFound
from rexha_backend.hub import cached_export, model_folder
from rexha_backend.settings import load_settings


def fake_model(folder: Path) -> Path:
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_text("weights")
    return folder


def test_a_wrong_model_gets_a_clear_error(tmp_path: Path) -> None:
    with pytest.raises(NotFound, match="neither a folder nor"):
        model_folder(tmp_path / "absent")
    with pytest.raises(InvalidInput, match="safetensors"):
        model_folder(tmp_path)


def test_an_export_is_whole_made_once_and_goes_with_its_model(tmp_path: Path) -> None:
    settings, model, calls = load_settings(cache=tmp_path / "cache"), fake_model(tmp_path / "a"), []

    def fail(folder: Path) -> None:
        (folder / "half").touch()
        raise OSError

    with pytest.raises(OSError):
        cached_export(settings, model, "recipe", fail)
    first = cached_export(settings, model, "recipe", calls.append)
    assert cached_export(settings, model, "recipe", calls.append) == first
    assert len(calls) == 1 and not (first / "half").exists()

    (model / "model.safetensors").write_text("retrained")
    assert cached_export(settings, model, "recipe", calls.append) != first
    shutil.rmtree(model)
    cached_export(settings, fake_model(tmp_path / "b"), "recipe", calls.append)
    assert not first.exists()


def test_the_numba_engine_needs_no_torch() -> None:
    modules = ", ".join(f"rexha_backend.llm.{name}" for name in ("numba_engine", "numba_export", "scheduler"))
    check = f"import sys, {modules}; sys.exit('torch' in sys.modules or 'transformers' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
