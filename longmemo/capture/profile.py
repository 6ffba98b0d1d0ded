"""Setting a field of the user's profile."""

from collections.abc import Sequence

from longmemo.capture.drafts import safe_text
from longmemo.capture.remember import Saved, remember
from longmemo.core.profile_fields import field_draft
from longmemo.store import memories
from longmemo.store.store import Store


def set_field(
    store: Store, scope: str, field: str, value: str, supersedes: Sequence[str] = (), *, by_model: bool = False
) -> Saved:
    """The old value ends, and stays in history. What a model sets is a proposal: dropping it restores the old."""
    draft = field_draft(field, safe_text(value, store.config.secret_patterns), scope)
    old = memories.select(store.db, store.applying(scope), also="m.name = ?", values=[draft.name])
    replaced = [*supersedes, *(memory.id for memory in old)]
    if old:  # A field that was made private stays so.
        draft = draft._replace(privacy=old[0].privacy)
    if by_model:
        from longmemo.capture.proposals import propose

        return propose(store, draft, replaced)
    return remember(store, draft, supersedes=replaced)
