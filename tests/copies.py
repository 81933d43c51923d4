import shutil
from pathlib import Path

from rexha_backend.workspace import Workspace


def copy_workspace(workspace: Workspace, folder: Path | str) -> Path:
    """Without Milvus Lite's socket, which is there while another fixture uses the workspace."""
    sockets = shutil.ignore_patterns("socket-*")
    return Path(shutil.copytree(workspace.path, folder, symlinks=True, ignore=sockets))
