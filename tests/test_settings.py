import json
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from rexha_backend.errors import InvalidInput
from rexha_backend.settings import Settings, load_settings


def documented_row(name):
    field = Settings.model_fields[name]
    default = "" if field.default is None else f"`{json.dumps(to_jsonable_python(field.default))}`"
    return f"| `{name}` | {default} | {field.description} |"


def test_the_manual_lists_every_setting():
    page = (Path(__file__).parents[1] / "docs" / "settings.md").read_text().splitlines()
    rows = [line for line in page if line.startswith("| `")]
    assert sorted(rows) == sorted(map(documented_row, Settings.model_fields))


def test_a_variable_beats_the_file_which_beats_the_preset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rexha.toml").write_text('preset = "paper"\nepochs = 5\nbatch_size = 3\n')
    monkeypatch.setenv("REXHA_EPOCHS", "7")
    settings = load_settings()
    assert (settings.epochs, settings.batch_size, settings.max_new_tokens) == (7, 3, 128)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("epoch = 5", "epoch"),
        ("epochs = 0", "epochs"),
        ("epochs 5", "line 1"),
        ("rating_scale = [5, 5]", "below"),
        ('triton_url = "http://triton:8001"', "HOST:PORT"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, monkeypatch, line, named):
    monkeypatch.chdir(tmp_path)
    Path("rexha.toml").write_text(line)
    with pytest.raises(InvalidInput, match=named):
        load_settings()
