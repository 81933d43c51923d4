"""The ways to explain a pair. The stages in `explain/` drive each of them through `base.Method`.

To add one, write a module or a package here that sets `METHOD` to a subclass of `Method`, and add its name
to `MethodName` in `types.py`. Callers can then ask for it as `method`.
"""

from importlib import import_module
from typing import get_args

from rexha_backend.methods.base import Method
from rexha_backend.settings import TextSettings
from rexha_backend.types import MethodName

DEFAULT: MethodName = "rexha"
OTHERS: tuple[MethodName, ...] = tuple(name for name in get_args(MethodName) if name != DEFAULT)


def open_method(name: MethodName, prompt: str, settings: TextSettings) -> Method:
    """`prompt` is the model version's. Under the paper's, that method answers to the default's name."""
    module = "paper" if name == DEFAULT and prompt == "paper" else name
    return method_class(module)(settings)


def method_class(module: str) -> type[Method]:
    return import_module(f"{__name__}.{module}").METHOD
