"""Who reads turns, as this user has approved it."""

from collections.abc import Callable
from typing import NamedTuple

from longmemo.extraction import questions
from longmemo.extraction.facts import Proposed
from longmemo.providers import mem0_local, mem0_sdk
from longmemo.providers.chat import Chat, chat_service
from longmemo.providers.mem0_platform import Platform
from longmemo.providers.services import Price, Service, service
from longmemo.store.store import Store

_MEM0_INSTRUCTIONS = 7800  # tokens


class Reader(NamedTuple):
    service: Service
    find: Callable[[list[str]], list[Proposed]]
    chat: Chat | None = None  # The hosted Mem0 answers no other question.
    price: Price = Price()
    overhead: int = 0  # About how many tokens each call repeats, whatever it asks about.

    @property
    def name(self) -> str:
        return " ".join(self.service[:3])


def may_send(store: Store) -> bool:
    is_on = store.config.extraction_provider != "off" and store.config.auto_capture
    return is_on and store.writable and not store.local.get("paused")


def reader_for(store: Store, *, insists: bool = False) -> Reader:
    """Raises, naming the fix, if an extra, a key, an address or a price is missing."""
    config = store.config
    provider = config.extraction_provider
    if provider.startswith("mem0"):
        mem0_sdk.require_installed()
    endpoint = (
        service(provider, "", config.extraction_api_base) if provider == "mem0-platform" else chat_service(config)
    )
    endpoint.key()
    if provider == "mem0-platform":
        platform = Platform(store, endpoint, insists=insists)
        return Reader(endpoint, lambda messages: [*map(Proposed, platform.extract(messages))])
    chat = Chat(store, endpoint, insists=insists)
    price = chat.meter().price(has_output=True)

    def find(messages: list[str]) -> list[Proposed]:
        if provider == "mem0":
            return [*map(Proposed, mem0_local.extract(store, chat, messages))]
        return questions.find_facts(chat, messages)

    return Reader(endpoint, find, chat, price, _MEM0_INSTRUCTIONS if provider == "mem0" else questions.INSTRUCTIONS)
