"""Errors whose message is safe to show to a caller, and their codes in gRPC, HTTP and Triton's protocol."""

import logging
from typing import NamedTuple

MAX_ERROR_BYTES = 2000  # gRPC may spell each with three, in metadata of 8 KiB at most
_UNAVAILABLE = "A service behind this server is unavailable. Try again shortly."

log = logging.getLogger(__name__)


class Codes(NamedTuple):
    http: int
    triton: str  # the name of a TritonError's code


# By the name of the gRPC status.
STATUSES = {
    "INVALID_ARGUMENT": Codes(400, "INVALID_ARG"),
    "UNAUTHENTICATED": Codes(401, "INTERNAL"),
    "PERMISSION_DENIED": Codes(403, "INVALID_ARG"),
    "NOT_FOUND": Codes(404, "NOT_FOUND"),
    "FAILED_PRECONDITION": Codes(409, "INTERNAL"),
    "RESOURCE_EXHAUSTED": Codes(429, "UNAVAILABLE"),
    "CANCELLED": Codes(499, "INTERNAL"),
    "INTERNAL": Codes(500, "INTERNAL"),
    "UNAVAILABLE": Codes(503, "UNAVAILABLE"),
    "DEADLINE_EXCEEDED": Codes(504, "INTERNAL"),
}


class RexhaError(Exception):
    status = "INTERNAL"
    exit_code = 1

    @property
    def codes(self) -> Codes:
        return STATUSES.get(self.status, STATUSES["INTERNAL"])


class InvalidInput(RexhaError):
    """A file, argument or setting that the caller must correct."""

    status = "INVALID_ARGUMENT"
    exit_code = 2


class NotFound(RexhaError):
    status = "NOT_FOUND"
    exit_code = 2


class NotReady(RexhaError):
    """An earlier step, such as `rexha build`, has not run."""

    status = "FAILED_PRECONDITION"
    exit_code = 2


class Unauthenticated(RexhaError):
    status = "UNAUTHENTICATED"
    exit_code = 2


class Forbidden(RexhaError):
    """A key's scope, the block list or another plugin rules the request out."""

    status = "PERMISSION_DENIED"
    exit_code = 2


class Unavailable(RexhaError):
    """A service or model cannot be reached; the same call may succeed later."""

    status = "UNAVAILABLE"


class Overloaded(RexhaError):
    status = "RESOURCE_EXHAUSTED"


class DeadlineExceeded(RexhaError):
    status = "DEADLINE_EXCEEDED"


class HungUp(RexhaError):
    """The caller has gone, so only the log and the metrics see this."""

    status = "CANCELLED"


_KINDS = {kind.status: kind for kind in RexhaError.__subclasses__()}


def from_status(status: str, message: str) -> RexhaError:
    """The error that another process has reported."""
    return _KINDS.get(status, RexhaError)(message)


def to_message(error: RexhaError) -> str:
    """For a channel that carries only text."""
    return f"{error.status}: {error}"


def from_message(message: str) -> RexhaError | None:
    """None unless `to_message` wrote it."""
    status, _, rest = message.partition(": ")
    return from_status(status, rest) if status in STATUSES else None


def public(error: BaseException) -> RexhaError:
    """The error to send. Faults of the server go to the log, since their messages may name files or hosts."""
    if not isinstance(error, RexhaError):
        log.error("unexpected error", exc_info=error)
        return RexhaError("Internal error. The server's log has the details.")
    if error.status == "UNAVAILABLE" and str(error) != _UNAVAILABLE:
        log.warning("%s", error)
        return from_status(error.status, _UNAVAILABLE)
    # A message can repeat a caller's own words, such as the name of an unknown field.
    message = str(error).encode(errors="replace")
    if (shown := message[:MAX_ERROR_BYTES].decode(errors="ignore")) != str(error):
        return from_status(error.status, shown)
    return error
