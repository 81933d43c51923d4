"""`rexha versions`"""

import argparse
from datetime import UTC, datetime
from typing import Any

from rexha_backend.versions import ModelVersion, active_version, list_versions
from rexha_backend.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--delete", metavar="ID", help="remove a version that is not active")
    action.add_argument("--activate", metavar="ID", help="bring this version up to date and switch to it")


def run(args: argparse.Namespace) -> dict[str, Any]:
    workspace = Workspace()
    if args.activate:
        from rexha_backend.building import build

        build(workspace, version_id=args.activate)
    if args.delete:
        from rexha_backend.building.models import delete_version

        delete_version(workspace, args.delete)
    versions = [
        version.model_dump(exclude={"reserved", "common_ids"}) for version in list_versions(workspace)
    ]
    return {"active": active_version(workspace).id, "versions": versions}


def render(result: dict[str, Any]) -> str:
    lines = []
    for version in map(ModelVersion.model_validate, result["versions"]):
        mark = "*" if version.id == result["active"] else " "
        created = datetime.fromtimestamp(version.created, UTC)
        llm = f"{version.base_llm} (trained)" if version.trained else version.base_llm
        encoder = f"{version.base_encoder} (trained)" if version.tuned_encoder else version.base_encoder
        models = f"{llm}  {encoder}  KnowRec" if version.tuned_knowrec else f"{llm}  {encoder}"
        lines.append(f"{mark} {version.id}  {created:%Y-%m-%d %H:%M} UTC  {version.prompt}  {models}")
    return "\n".join(lines)
