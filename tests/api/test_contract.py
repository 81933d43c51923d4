"""The proto, its stubs, the Python types and the error mapping agree."""

import json
import logging
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from pydantic import BaseModel

from rexha.v1 import explainer_pb2
from rexha_backend.api.grpc_server import SERVICE
from rexha_backend.api.routes import ROUTES
from rexha_backend.errors import STATUSES, RexhaError, from_status, public
from rexha_backend.processes.logs import JsonFormatter

PROTO = Path(__file__).parents[2] / "proto"


def test_the_stubs_were_generated_from_the_proto(tmp_path):
    command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", f"-o{tmp_path / 'set'}"]
    subprocess.run([*command, "rexha/v1/explainer.proto"], check=True)
    [compiled] = FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    for message in compiled.message_type:
        for field in (*message.field, *(field for nested in message.nested_type for field in nested.field)):
            field.ClearField("json_name")
    assert compiled == FileDescriptorProto.FromString(explainer_pb2.DESCRIPTOR.serialized_pb)


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in models_in(argument)]


def assert_same_fields(model, message):
    assert set(model.model_fields) == set(message.fields_by_name), message.name
    for name, field in model.model_fields.items():
        for nested in models_in(field.annotation):
            assert_same_fields(nested, message.fields_by_name[name].message_type)


def test_every_call_has_the_same_fields_in_json_and_protobuf():
    assert {method.name for method in ROUTES} == set(SERVICE.methods_by_name)
    for method in ROUTES:
        described = SERVICE.methods_by_name[method.name]
        assert_same_fields(method.request, described.input_type)
        assert_same_fields(method.response, described.output_type)
        assert (method.reads_stream, method.writes_stream) == (
            described.client_streaming,
            described.server_streaming,
        )


def test_every_error_has_a_grpc_and_an_http_code():
    for kind in (RexhaError, *RexhaError.__subclasses__()):
        assert grpc.StatusCode[kind.status] and kind.status in STATUSES
        assert from_status(kind.status, "").status == kind.status


def test_an_unexpected_error_reaches_neither_the_caller_nor_the_log(caplog):
    review = "a shopper's " + "words"
    with pytest.raises(ValueError) as caught:
        float(review)
    with caplog.at_level(logging.ERROR):
        assert review not in str(public(caught.value))
    line = JsonFormatter().format(caplog.records[0])
    assert review not in line and json.loads(line)["error"] == "ValueError"


def test_the_client_imports_no_ml_library():
    code = "import rexha_client, sys; assert not {'numpy', 'torch', 'rexha_backend'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
def test_grpcurl_needs_only_reflection(server, shop):
    request = json.dumps({"user_id": shop.users[0], "item_ids": shop.items[:2]})
    command = ["grpcurl", "-plaintext", "-d", request, server.address, "rexha.v1.Explainer/Explain"]
    answer = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert [bool(explanation["text"]) for explanation in answer["explanations"]] == [True, True]


@pytest.mark.skipif(not shutil.which("npm"), reason="Node is not installed")
def test_a_node_client_made_from_the_proto(server, shop, tmp_path):
    shutil.copytree(PROTO.parent / "examples/node_client", tmp_path, dirs_exist_ok=True)
    subprocess.run(
        ["npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit"], cwd=tmp_path, check=True
    )
    command = [
        "node",
        "explain.js",
        PROTO / "rexha/v1/explainer.proto",
        server.address,
        shop.users[0],
        *shop.items[:2],
    ]
    answer = json.loads(subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout)
    assert [explanation["item_id"] for explanation in answer["explanations"]] == shop.items[:2]
    assert all(explanation["text"] for explanation in answer["explanations"])


def test_the_manuals_examples_run(server, capsys):
    page = (PROTO.parent / "docs/api.md").read_text()
    page = page.replace("127.0.0.1:50051", server.address).replace("127.0.0.1:8001", server.triton_address)
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})
    first, second, from_triton = capsys.readouterr().out.partition("steel-press ")
    assert first.startswith("hush-grinder ") and second and from_triton.strip()
