"""Documents in one SuperMemory namespace, through its SDK and the ledger."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from longmemo.core.errors import UnavailableError
from longmemo.providers.failures import BrokenReplyError
from longmemo.providers.meter import Meter
from longmemo.providers.services import Usage, service
from longmemo.store.store import Store

T = TypeVar("T")

_NAME = "supermemory"
_PAGE = 100


class Listed(NamedTuple):
    id: str
    metadata: dict[str, Any]
    status: str  # "done", "failed", or a step on the way


class Namespace:
    def __init__(self, store: Store, name: str, purpose: str) -> None:
        try:
            from supermemory import Supermemory
        except ImportError:
            raise UnavailableError(
                'SuperMemory needs its SDK. Install LongMemo with the extra: pip install ".[supermemory]" in its clone.'
            ) from None
        # It bills by plan and reports no usage, so a call costs only what the user's own price says.
        priced = _NAME if _NAME in store.config.prices else ""
        found = service(_NAME, priced)
        self.name, self.address = name, found.base
        self._meter = Meter(store, found, purpose, insists=True)
        self._sdk = Supermemory(api_key=found.key(), base_url=found.base, timeout=self._meter.timeout, max_retries=0)

    def list(self) -> list[Listed]:
        listed: list[Listed] = []
        page = pages = 1
        while page <= pages:
            found, pages = self._page(page)
            listed += found
            page, pages = page + 1, pages if found else 0
        return listed

    def content(self, id: str) -> str | None:
        """None until the service has processed the document."""

        def get() -> str | None:
            document = self._sdk.documents.get(self.name, id)
            return document.content if document.system.status else None

        return self._call(get)

    def add(self, id: str, content: str, metadata: dict[str, Any]) -> None:
        """Adding an id again appends to its content."""

        def add() -> str:
            return self._sdk.add(self.name, content=content, id=id, metadata=metadata, task_type="superrag").id

        self._call(add, len(content))

    def delete(self, id: str) -> None:
        if self._call(lambda: self._sdk.documents.delete(self.name, ids=[id]).errors):
            raise UnavailableError(f"SuperMemory did not delete the document {id}. Back up again to retry.")

    def _page(self, page: int) -> tuple[tuple[Listed, ...], int]:
        def get() -> tuple[tuple[Listed, ...], int]:
            reply = self._sdk.list(self.name, "documents", page=page, limit=_PAGE, sort="createdAt", order="asc")
            found = tuple(Listed(each.id, each.metadata or {}, each.system.status) for each in reply.documents)
            return found, int(reply.pagination.total_pages)

        return self._call(get)

    def _call(self, action: Callable[[], T], size: int = 0) -> T:
        def checked() -> T:
            try:
                return action()
            except (AttributeError, TypeError):  # The SDK does not validate replies.
                raise BrokenReplyError("it lacks a documented field") from None

        return self._meter.call(checked, Usage(size))
