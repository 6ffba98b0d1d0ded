"""Setting a field of the user's profile."""

from collections.abc import Sequence

from longmemo.capture.drafts import safe_text
from longmemo.capture.remember import Saved, remember
from longmemo.core.profile_fields import field_draft
from longmemo.store import memories
from longmemo.store.store import Store


def set_field(store: Store, scope: str, field: str, value: str, supersedes: Sequence[str] = ()) -> Saved:
    """The old value ends, and stays in history."""
    draft = field_draft(field, safe_text(value, store.config.secret_patterns), scope)
    old = memories.select(store.db, store.applying(scope), also="m.name = ?", values=[draft.name])
    return remember(store, draft, supersedes=[*supersedes, *(memory.id for memory in old)])
