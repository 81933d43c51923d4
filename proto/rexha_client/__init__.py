"""Clients of a Rexha server. Answers are the protobuf messages; a failed call raises grpc.RpcError."""

from rexha.v1.explainer_pb2 import Change, Evidence, Explanation, Highlight, ItemError, Options
from rexha_client.aio import AsyncClient
from rexha_client.channel import Tls
from rexha_client.sync import Client
from rexha_client.triton import TritonKey

__all__ = [
    "AsyncClient",
    "Change",
    "Client",
    "Evidence",
    "Explanation",
    "Highlight",
    "ItemError",
    "Options",
    "Tls",
    "TritonKey",
]
