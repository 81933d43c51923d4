"""The system of record. No other package knows its tables or builds a query.

Callers open a transaction on a `Store`, and pass its `Connection` to the functions of these modules.
"""

from sqlalchemy import Connection, Row

__all__ = ["Connection", "Row"]
