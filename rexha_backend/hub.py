"""Pretrained models: finding their files, exporting them once, and opening the exports."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from rexha_backend.errors import InvalidInput, NotFound, Unavailable
from rexha_backend.settings import RuntimeSettings

if TYPE_CHECKING:
    import onnxruntime

MODEL_FILES = ["*.json", "*.jinja", "tokenizer.model", "model*.safetensors"]


def model_folder(model: str | Path) -> Path:
    """The folder of a local model or a hub id. A model that was downloaded before needs no network."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = _download(str(model))
    if not _is_complete(folder):
        raise InvalidInput(f"Model {model} needs a config.json and weights in the safetensors format.")
    return folder.absolute()


def _is_complete(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


def _download(model: str) -> Path:
    from huggingface_hub import errors, snapshot_download

    try:
        with suppress(errors.LocalEntryNotFoundError):
            folder = Path(snapshot_download(model, allow_patterns=MODEL_FILES, local_files_only=True))
            if _is_complete(folder):
                return folder
        return Path(snapshot_download(model, allow_patterns=MODEL_FILES))
    except errors.GatedRepoError:
        raise InvalidInput(f"Model {model} is gated: accept its licence, then set HF_TOKEN.") from None
    except (errors.HFValidationError, errors.RepositoryNotFoundError):
        raise NotFound(f"Model {model} is neither a folder nor a model on the hub.") from None
    except OSError as error:
        raise Unavailable(f"Cannot download model {model}: {error}") from None


def cached_export(
    settings: RuntimeSettings, model: str | Path, recipe: str, write: Callable[[Path], None]
) -> Path:
    """The folder that `write` filled for this model and recipe, written once for all processes.

    Change `recipe` whenever `write` changes its output. A change to the model's files is noticed,
    and each new export removes those of models that no longer exist.
    """
    source = model_folder(model).resolve()
    files = sorted(path for path in source.iterdir() if path.suffix in (".json", ".safetensors"))
    identity = [recipe, *((str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files)]
    folder = settings.cache.expanduser().absolute() / hashlib.sha256(repr(identity).encode()).hexdigest()[:20]
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            staging = folder.with_suffix(".partial")
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            write(staging)
            (staging / ".source").symlink_to(source)
            staging.rename(folder)
    for other in folder.parent.iterdir():
        if (other / ".source").is_symlink() and not (other / ".source").exists():
            shutil.rmtree(other, ignore_errors=True)
    return folder


def onnx_session(path: Path, settings: RuntimeSettings, gpu: bool = False) -> "onnxruntime.InferenceSession":
    """With `gpu`, the session runs on CUDA where the installed ONNX Runtime has that provider."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.threads or 0
    # Several sessions share the cores, so an idle one must not keep its threads spinning.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    wanted = ["CUDAExecutionProvider"] * gpu + ["CPUExecutionProvider"]
    providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(path, options, providers=providers)
