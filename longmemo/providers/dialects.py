"""How each embedding service is asked and answers, and how much it takes at once."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from longmemo.core.config import Config
from longmemo.providers import services
from longmemo.providers.services import Service
from longmemo.text.sizes import estimate

TOKENS_AROUND = 16  # What a service may add to a text: marks for its ends, and the words that name its task.
TELL_TASKS_APART = ("gemini", "voyage")

_GEMINI_DIMENSIONS = 768  # A size that its docs recommend, and a quarter of the default.
_GEMINI_PREFIXES = {"query": "task: search result | query: ", "document": "title: none | text: "}


class Limits(NamedTuple):
    """No token is shorter than a byte, so counting bytes keeps within these for any tokenizer."""

    default_model: str
    inputs: int
    input_tokens: int
    request_tokens: int


LIMITS = {
    "openai": Limits("text-embedding-3-small", 2048, 8192, 300_000),
    "gemini": Limits("gemini-embedding-001", 100, 2048, 100 * 2048),
    "voyage": Limits("voyage-4-lite", 1000, 32_000, 120_000),
    "custom": Limits("auto", 32, 2048, 8192),  # Small enough for a server on a laptop's CPU to answer in time.
}


def embedding_service(config: Config) -> Service:
    model = LIMITS[config.provider].default_model if config.model == "auto" else config.model
    return services.service(config.provider, model, config.api_base)


def model_name(service: Service) -> str:
    """One word, which differs between servers: two may know different models by one name."""
    is_vendor = service.base == services.VENDORS.get(service.provider, ("",))[0]
    server = "" if is_vendor else f"@{service.base.partition('//')[2]}"
    return quote(f"{service.provider}:{service.model}{server}", ":/@")


def request(service: Service, task: str, texts: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The path and the body. `task` is query or document."""
    if service.provider == "gemini":
        model = f"models/{service.model}"
        by_prefix = service.model.startswith("gemini-embedding-2")  # It takes no taskType.
        options = {"model": model, "outputDimensionality": _GEMINI_DIMENSIONS}
        options |= {} if by_prefix else {"taskType": f"RETRIEVAL_{task.upper()}"}
        prefix = _GEMINI_PREFIXES[task] if by_prefix else ""
        each = [options | {"content": {"parts": [{"text": prefix + text}]}} for text in texts]
        version = "" if re.search(r"/v\d\w*$", service.base) else "/v1beta"  # Its SDK takes an address without one.
        return f"{version}/{quote(model)}:batchEmbedContents", {"requests": each}
    body = {"model": service.model, "input": list(texts)}
    return "/embeddings", body | ({"input_type": task} if service.provider == "voyage" else {})


def vectors(service: Service, reply: dict[str, Any]) -> list[Any]:
    if service.provider == "gemini":
        return [each["values"] for each in reply["embeddings"]]
    by_index = {each.get("index", number): each["embedding"] for number, each in enumerate(reply["data"])}
    return [by_index[number] for number in range(len(reply["data"]))]


def tokens(reply: dict[str, Any], texts: Sequence[str]) -> Any:
    """What the reply says was used. Gemini may not say, and then it is an estimate that errs high."""
    usage = reply.get("usage") or reply.get("usageMetadata") or {}
    said = [usage[name] for name in ("prompt_tokens", "total_tokens", "promptTokenCount") if usage.get(name)]
    return said[0] if said else sum(map(estimate, texts))
