from collections.abc import Iterator
from contextlib import closing

import pytest

from rexha_backend.explain.context import ContextStage
from rexha_backend.workspace import Workspace
from tests.desk.at_desk import Desk
from tests.highlights.conftest import endpoint, shop, written_shop

__all__ = ["endpoint", "shop", "written_shop"]


@pytest.fixture
def desk(shop: Workspace) -> Iterator[Desk]:
    with closing(ContextStage(shop)) as context:
        yield Desk(shop, context)
