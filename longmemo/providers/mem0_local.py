"""Mem0's library as an extractor, with its model behind the ledger."""

import json
from typing import Any

from longmemo.core.errors import UnavailableError
from longmemo.providers import mem0_sdk
from longmemo.providers.chat import Chat
from longmemo.store.store import Store

_TOKENS_A_MESSAGE, _SPARE = 150, 200
_UNUSED = {"provider": "openai", "config": {"api_key": "unused"}}


def extract(store: Store, chat: Chat, messages: list[str]) -> list[str]:
    """Each batch gets an empty Mem0 in memory, so that it keeps no text which a purge would have to find."""
    mem0 = mem0_sdk.load(store)
    vectors = {"provider": "qdrant", "config": {"path": ":memory:", "embedding_model_dims": 1}}
    try:
        memory = mem0.Memory.from_config(
            {"llm": _UNUSED, "embedder": _UNUSED, "vector_store": vectors, "history_db_path": ":memory:"}
        )
        memory.llm = _Model(chat, _SPARE + _TOKENS_A_MESSAGE * len(messages))
        memory.embedding_model = _NoEmbedder()
        turns = [{"role": "user", "content": message} for message in messages]
        try:
            added = memory.add(turns, user_id="user", prompt=mem0_sdk.INSTRUCTIONS)
        finally:
            memory.close()
        return [result["memory"] for result in added["results"]]
    except Exception as error:
        if isinstance(error.__cause__, UnavailableError):
            raise error.__cause__ from None
        raise chat.nonsense(f"something on which Mem0 failed ({type(error).__name__})") from None


class _Model:
    def __init__(self, chat: Chat, most: int) -> None:
        self._chat, self._most = chat, most

    def generate_response(self, messages: list[dict[str, str]], **_: Any) -> str:
        system, user = (message["content"] for message in messages)
        answer = self._chat.ask(system, user, self._most, "extraction", {})
        # Mem0 would take nonsense for an answer with no facts, and the turns would not be tried again.
        texts = [one.get("text") if isinstance(one, dict) else one for one in self._chat.json_list(answer, "memory")]
        return json.dumps({"memory": [{"text": text} for text in texts if isinstance(text, str)]})


class _NoEmbedder:
    """Mem0 embeds only to search its own store, which is empty, so no vector is worth paying for."""

    def embed(self, text: str, *_: Any) -> list[float]:
        return [1.0]

    def embed_batch(self, texts: list[str], *_: Any) -> list[list[float]]:
        return [[1.0] for _ in texts]
