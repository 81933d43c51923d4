import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rexha_backend.settings import Settings

ROOT = Path(__file__).parents[2]
PASSWORDS = dict.fromkeys(("POSTGRES_PASSWORD", "REDIS_PASSWORD", "MILVUS_PASSWORD"), "chosen")
needs_compose = pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")


def compose_config(files: list[str], passwords: dict[str, str]) -> subprocess.CompletedProcess[str]:
    command = ["docker-compose", "--env-file", os.devnull, *(f"--file=build/{file}" for file in files)]
    environment = {"PATH": os.environ["PATH"], **passwords}
    return subprocess.run(
        [*command, "config", "--format=json"], cwd=ROOT, env=environment, capture_output=True, text=True
    )


@needs_compose
@pytest.mark.parametrize("files", [["compose.yaml"], ["compose.yaml", "compose.gpu.yaml"]])
def test_the_compose_files_are_valid_and_closed(files: list[str]) -> None:
    result = compose_config(files, PASSWORDS)
    assert result.returncode == 0, result.stderr
    services = json.loads(result.stdout)["services"]
    assert {name for name in services if "healthcheck" not in services[name]} == {"milvus-volume"}
    published = {(name, port["host_ip"]) for name in services for port in services[name].get("ports", [])}
    assert published == {("api", "127.0.0.1")}
    for name in ("api", "triton", "worker"):
        [build] = [
            s["build"] for s in services.values() if "build" in s and s["image"] == services[name]["image"]
        ]
        assert Path(build["context"], build["dockerfile"]).is_file()
        settings = {key[6:].lower() for key in services[name]["environment"] if key.startswith("REXHA_")}
        assert settings <= Settings.model_fields.keys()
    mounted = {volume["target"]: volume["source"] for volume in services["milvus"]["volumes"]}
    assert (
        "auto-compaction" in Path(mounted[services["milvus"]["environment"]["ETCD_CONFIG_PATH"]]).read_text()
    )
    assert services["postgres"]["shm_size"]


@needs_compose
@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_has_a_default(missing: str) -> None:
    result = compose_config(["compose.yaml"], PASSWORDS | {missing: ""})
    assert result.returncode != 0 and missing in result.stderr


def test_the_images_pin_every_dependency_to_a_version_that_is_allowed() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (
        project["optional-dependencies"][name] for name in ("triton", "postgres", "cupy", "tensorrt-llm")
    )
    lines = (ROOT / "build/constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    for requirement in map(Requirement, sum(extras, project["dependencies"])):
        pin = pins.get(canonicalize_name(requirement.name))
        assert pin and pin in requirement.specifier, f"pin {requirement} in build/constraints.txt"


def test_the_gpu_benchmark_runs_tiny_without_the_rest_of_the_dependencies() -> None:
    absent = [
        "pydantic",
        "pydantic_settings",
        "sqlalchemy",
        "onnx",
        "peft",
        "accelerate",
        "pyarrow",
        "ml_dtypes",
    ]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); from benchmarks.gpu import main; main()"
    )
    result = subprocess.run([sys.executable, "-c", script, "--tiny", "--json"], cwd=ROOT, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    report = json.loads(result.stdout)
    assert report["correct"] and report["engine"]["requests_per_second"]["rexha"] > 0
