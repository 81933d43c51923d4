"""`rexha doctor`"""

import argparse

from pydantic import BaseModel

from rexha_backend.operations.doctor import Finding, examine
from rexha_backend.workspace import Workspace


class Diagnosis(BaseModel):
    healthy: bool
    findings: list[Finding]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="report, and repair nothing")
    parser.add_argument(
        "--generator",
        metavar="HOST:PORT",
        help="compare that Triton's generator with the reference engine (default: triton_url)",
    )


def run(args: argparse.Namespace) -> Diagnosis:
    workspace = Workspace()
    findings = examine(workspace, repair=not args.dry_run)
    if address := args.generator or workspace.settings.triton_url:
        from rexha_backend.triton.probe import check_generator

        if problem := check_generator(workspace, address):
            findings.append(Finding(check="generator", problem=problem))
    return Diagnosis(healthy=all(finding.repaired for finding in findings), findings=findings)


def render(diagnosis: Diagnosis) -> str:
    lines = [
        f"{finding.check}: {finding.problem}" + (" Repaired." if finding.repaired else "")
        for finding in diagnosis.findings
    ]
    return "\n".join(lines) or "Everything agrees with the store."


def exit_code(diagnosis: Diagnosis) -> int:
    return 0 if diagnosis.healthy else 1
