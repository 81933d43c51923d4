"""The blocking client. One instance may be shared between threads."""

from collections.abc import Iterable, Iterator, Sequence

from rexha.v1 import explainer_pb2 as pb
from rexha_client.channel import Connection


class Client(Connection):
    def explain(
        self,
        user_id: str,
        item_ids: Sequence[str],
        options: pb.Options | None = None,
        timeout: float | None = None,
    ) -> pb.ExplainResponse:
        return self._explain(user_id, item_ids, options, timeout)

    def stream(
        self,
        user_id: str,
        item_ids: Sequence[str],
        options: pb.Options | None = None,
        timeout: float | None = None,
    ) -> Iterator[pb.StreamExplainResponse]:
        """Each item's outcome, as soon as it is ready."""
        return self._stream(user_id, item_ids, options, timeout)

    def bulk(
        self, pairs: Iterable[tuple[str, str]], options: pb.Options | None = None
    ) -> Iterator[pb.BulkExplainResponse]:
        """The outcome of each (user id, item id), in order, with no deadline."""
        return self._bulk(pairs, options)

    def recommend(
        self, user_id: str, count: int = 10, options: pb.Options | None = None, timeout: float | None = None
    ) -> pb.RecommendResponse:
        return self._recommend(user_id, count, options, timeout)

    def profile(
        self,
        *,
        user_id: str | None = None,
        item_id: str | None = None,
        language: str = "",
        timeout: float | None = None,
    ) -> pb.GetProfileResponse:
        return self._profile(user_id, item_id, language, timeout)

    def stats(self, timeout: float | None = None) -> pb.GetStatsResponse:
        return self._stats(timeout)

    def list_items(
        self, search: str = "", filter: str = "", sort: str = "", offset: int = 0, count: int | None = None
    ) -> pb.ListItemsResponse:
        request = pb.ListItemsRequest(search=search, filter=filter, sort=sort, offset=offset, count=count)
        return self._call(self.stub.ListItems, request)

    def item(self, item_id: str) -> pb.GetItemResponse:
        return self._call(self.stub.GetItem, pb.GetItemRequest(item_id=item_id))

    def edit(self, *changes: pb.Change, dry_run: bool = False) -> pb.ApplyEditsResponse:
        return self._call(self.stub.ApplyEdits, pb.ApplyEditsRequest(edits=changes, dry_run=dry_run))

    def undo(self, *ids: int) -> pb.UndoEditsResponse:
        return self._call(self.stub.UndoEdits, pb.UndoEditsRequest(ids=ids))

    def list_edits(
        self, item_id: str = "", before: int = 0, count: int | None = None
    ) -> pb.ListEditsResponse:
        request = pb.ListEditsRequest(item_id=item_id, before=before, count=count)
        return self._call(self.stub.ListEdits, request)

    def export_sheet(self, search: str = "", filter: str = "", sort: str = "") -> bytes:
        """A whole CSV file."""
        pages = [self._sheet_page(search, filter, sort, 0)]
        while pages[-1].next:
            pages.append(self._sheet_page(search, filter, sort, pages[-1].next))
        return "".join(page.csv for page in pages).encode()

    def import_sheet(
        self, content: bytes, name: str = "", encoding: str = "", dry_run: bool = False
    ) -> pb.ImportSheetResponse:
        """The ending of `name` gives the file's format."""
        request = pb.ImportSheetRequest(content=content, name=name, encoding=encoding, dry_run=dry_run)
        return self._call(self.stub.ImportSheet, request)

    def close(self) -> None:
        self.channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
