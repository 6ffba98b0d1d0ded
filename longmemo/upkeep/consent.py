"""Saying in plain words what approving the settings would send where, and what it would cost."""

from typing import Any

from longmemo.core.config import Config
from longmemo.core.errors import LongMemoError, UnavailableError
from longmemo.core.estimate import estimate
from longmemo.providers import dialects, services
from longmemo.providers.chat import chat_service
from longmemo.providers.services import Service, Usage
from longmemo.store import daemon_link, embedding_cache, ledger, settings
from longmemo.store.store import Store
from longmemo.upkeep.vector_rows import Rows, texts_of


def trust(store: Store, approve: dict[str, Any] | None) -> dict[str, Any]:
    """See `LongMemo.trust`."""
    config = store.config
    asked = settings.untrusted(config, store.local)
    if approve and approve != asked:
        raise LongMemoError("The settings have changed since they were shown. Run `longmemo trust` again.")
    effects: list[str] = []
    cost = None
    if config.provider != "local" and "memorySearch.provider" in asked:
        effects, cost = _embedding(store, config)
    elif "memorySearch.model" in asked:
        effects = [f"{config.model!r} is loaded, or downloaded, and embeds every memory again here, for free."]
    if "extraction.provider" in asked:
        effects += _extraction(store, config)
    if "memorySearch.sharedVectors" in asked:
        effects += [f"The team's vectors are read from {config.shared_vectors}, with your AWS_* credentials."]
        effects += ["Only `longmemo index --publish` writes there."]
    if "costBudget.prices" in asked:
        effects += ["Spending is counted at these prices. One below the vendor's lets the real bill pass the limits."]
    if asked and (config.provider != "local" or config.extraction_provider != "off"):
        day, month = (ledger.dollars(ledger.nanos(usd)) for usd in (config.daily_limit_usd, config.monthly_limit_usd))
        effects += [f"Paid calls may spend up to {day} a day and {month} a month."]
    approved = {} if approve == {} else settings.trust(config, store.local)
    if approved:
        daemon_link.ask_or_start(store.place, {"do": "upkeep", "download": True}, timeout=1)
    return {"asked": asked, "effects": effects, "embedding_usd": cost, "approved": approved}


def _embedding(store: Store, config: Config) -> tuple[list[str], float | None]:
    try:
        service = dialects.embedding_service(config)
    except UnavailableError as error:
        return [str(error)], None
    effects = [
        f"Your memories, except private and global ones, are sent to {service.base} for {service.model!r} to embed.",
        "So is every search. With hooks installed, that means your prompts, subagents' tasks and tools' errors, "
        "with secrets redacted.",
        *_key(service),
    ]
    try:
        price = service.price(config.prices)
    except UnavailableError as error:
        return [*effects, str(error)], None
    parts = [texts_of(memory) for memory in Rows(store, remote=True).memories()]
    texts = [text for each in parts for text in each]
    known = embedding_cache.held(store, dialects.model_name(service))
    if config.embedding_cache:
        by_key = {embedding_cache.key("document", text): text for text in texts}
        texts = [text for key, text in by_key.items() if key not in known]
    if not known:
        own = _own_sentences()
        effects += [f"The model is first measured, once, on {len(own)} short sentences of LongMemo's own."]
        texts += own
    cost = price.of(Usage(sum(map(estimate, texts))))
    amount = f"about {ledger.dollars(cost)}" if cost else "nothing"
    if not price.input and service.model not in config.prices:
        effects += ["A server on this machine counts as free. If it is not, set costBudget.prices."]
    return [*effects, f"Starting, with the {len(parts):,} memories here, costs {amount}."], cost / ledger.NANOS


def _own_sentences() -> list[str]:
    from longmemo.providers.probes import PAIRS
    from longmemo.recall.self_contained import EXAMPLES

    return [*(text for pair in PAIRS for text in pair), *EXAMPLES]


def _extraction(store: Store, config: Config) -> list[str]:
    provider, base = config.extraction_provider, config.extraction_api_base
    try:
        service = services.service(provider, "", base) if provider == "mem0-platform" else chat_service(config)
    except UnavailableError as error:
        return [str(error)]
    sent = "Your raw prompts, with secrets redacted, and memories other than private ones are sent to"
    [logged] = store.local.db.execute("SELECT count(*) FROM unextracted").fetchone()
    earlier = [f"That includes the prompts that are in the log already: up to {logged:,}."] * bool(logged)
    return [f"{sent} {service.base}, where a model reads them for facts.", *earlier, *_key(service)]


def _key(service: Service) -> list[str]:
    own = services.VENDORS.get(service.provider, (service.base,))[0]
    said = [f"{service.key_variable}{'' if service.needs_key else ', if it is set,'} is sent to {service.host}."]
    try:
        service.key()
    except UnavailableError as error:
        said += [str(error)]
    if service.needs_key and service.base != own:
        said += [f"Warning: that is not {service.provider}'s own address, {own}."]
    is_open = service.base.lower().startswith("http:") and not service.is_loopback
    return said + ["Warning: plain http lets anyone on the way read all of it."] * is_open
