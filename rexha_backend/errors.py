"""Errors whose message is safe to show to a caller. Each carries the name of its gRPC status."""


class RexhaError(Exception):
    status = "INTERNAL"
    exit_code = 1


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
