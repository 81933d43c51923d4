"""A record, in the store, of what each shopper was shown. Nothing is sent until its row has committed."""

from collections.abc import Sequence

from rexha_backend.errors import Unavailable
from rexha_backend.plugins.base import Call, Plugin
from rexha_backend.store.audit_log import record_shown
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.types import Explanation


class Audit(Plugin):
    def shown(self, call: Call, explanations: Sequence[Explanation]) -> None:
        with self.workspace.store.write() as conn:
            if last_erasure(conn) != call.last_erasure:
                raise Unavailable("An erasure overtook the call, so its texts can be neither kept nor shown.")
            record_shown(conn, call.caller, explanations)
