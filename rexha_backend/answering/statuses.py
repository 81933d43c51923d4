"""The one mapping from errors to what callers see, over gRPC, HTTP and Triton's protocol."""

import logging

from rexha_backend.errors import RexhaError

HTTP_CODES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
MAX_ERROR_BYTES = 2000  # gRPC may spell each with three, in metadata of 8 KiB at most
_KINDS = {kind.status: kind for kind in RexhaError.__subclasses__()} | {RexhaError.status: RexhaError}
_UNAVAILABLE = "A service behind this server is unavailable. Try again shortly."

log = logging.getLogger(__name__)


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


def from_status(status: str, message: str) -> RexhaError:
    return _KINDS.get(status, RexhaError)(message)
