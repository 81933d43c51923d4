"""The fields of a query that a slate's pairs share."""

from typing import Any

from pydantic import create_model

from rexha_backend.errors import InvalidInput, RexhaError
from rexha_backend.types import Query, Record

_OPTIONS: dict[str, Any] = {
    name: (field.annotation, field) for name, field in Query.model_fields.items() if not name.endswith("_id")
}
Options: Any = create_model("Options", __base__=Record, **_OPTIONS)


def query_for(user_id: str, item_id: str, options: Record) -> Query | RexhaError:
    try:
        return Query.of(user_id=user_id, item_id=item_id, **dict(options))
    except InvalidInput as error:
        return error
