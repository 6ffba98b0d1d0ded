"""Mem0's hosted service as an extractor: add, wait for the event, read the memories, and delete them there."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from longmemo.core.errors import UnavailableError
from longmemo.providers import mem0_sdk
from longmemo.providers.failures import BrokenReplyError, Failure, ServiceError
from longmemo.providers.meter import Meter
from longmemo.providers.services import Service
from longmemo.store.store import Store

PAUSES: tuple[float, ...] = (0, 1, 2, 4, 8, 15, 30, 30, 30)
_PAGE, _MOST_PAGES = 50, 10


class Platform:
    def __init__(self, store: Store, endpoint: Service, *, insists: bool = False) -> None:
        self._store, self.service = store, endpoint
        self._meter = Meter(store, endpoint, "extraction", insists=insists)
        self._leftovers = f"mem0 users at {endpoint.base}"
        self._client: Any = None

    def extract(self, messages: list[str]) -> list[str]:
        """Each batch goes under a user id of its own, so that no scope or earlier batch mixes with it."""
        user, local = f"longmemo-{secrets.token_hex(12)}", self._store.local
        before = local.get(self._leftovers, [])
        local.put(self._leftovers, [*before, user])
        turns = [{"role": "user", "content": message} for message in messages]
        try:
            added = self._call(
                lambda client: client.add(turns, user_id=user, custom_instructions=mem0_sdk.INSTRUCTIONS),
                repeatable=False,
            )
        except UnavailableError as error:
            failure = error.failure if isinstance(error, ServiceError) else None
            if not (failure and (failure.may_be_billed or (failure.status or 0) >= 500)):
                local.put(self._leftovers, before)
            raise
        try:
            if "event_id" in added or "results" not in added:
                self._wait(added.get("event_id"))
            texts = self._memories(user)
        except ServiceError as error:  # The work counts against the user's plan, whatever failed after it.
            raise ServiceError(str(error), Failure(str(error), error.status, may_be_billed=True)) from None
        with suppress(UnavailableError):
            self._clear()
        return texts

    def _wait(self, event: object) -> None:
        path = f"/v1/event/{quote(str(event), safe='')}/"
        status = None
        for pause in PAUSES if event else ():
            time.sleep(pause)
            # The SDK has no method for this route.
            status = self._call(lambda client: client.client.get(path).raise_for_status().json()).get("status")
            if status not in ("PENDING", "RUNNING"):
                break
        if status != "SUCCEEDED":
            what = "did not finish in time" if status in ("PENDING", "RUNNING") else "could not read the turns"
            raise self._meter.failed(Failure(f"mem0-platform at {self.service.host} {what}."))

    def _memories(self, user: str) -> list[str]:
        texts: list[str] = []
        for number in range(1, _MOST_PAGES + 1):

            def read(client: Any, number: int = number) -> dict[str, Any]:
                page = client.get_all(filters={"user_id": user}, page=number, page_size=_PAGE)
                return {"texts": [one["memory"] for one in page["results"]], "next": page.get("next")}

            page = self._call(read)
            texts += [text for text in page["texts"] if isinstance(text, str)]
            if not page["next"]:
                break
        return texts

    def _clear(self) -> None:
        """Also what an earlier batch that failed may have left."""
        local = self._store.local
        while users := local.get(self._leftovers):
            try:
                self._call(lambda client: client.delete_all(user_id=users[-1]))
            except ServiceError as error:
                if error.status != 404:
                    raise
            local.put(self._leftovers, users[:-1])

    def _call(self, action: Callable[[Any], Any], *, repeatable: bool = True) -> dict[str, Any]:
        key, mem0 = self.service.key(), mem0_sdk.load(self._store)

        def attempt() -> dict[str, Any]:
            import httpx

            if self._client is None:  # Making one sends a request.
                http = httpx.Client(timeout=self._meter.timeout, trust_env=not self.service.is_loopback)
                self._client = mem0.MemoryClient(api_key=key, host=self.service.base, client=http)
            reply = action(self._client)
            if not isinstance(reply, dict):
                raise BrokenReplyError("it is no JSON object")
            return reply

        return self._meter.call(attempt, repeatable=repeatable)
