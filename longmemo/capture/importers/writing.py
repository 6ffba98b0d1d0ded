"""Where an import's events go: to the store, or in a dry run nowhere."""

from longmemo.capture.commit import Plan, commit
from longmemo.core.errors import ReadOnlyError
from longmemo.store.store import Store


class Writer:
    def __init__(self, store: Store, dry_run: bool = False) -> None:
        self.store = store
        self.dry_run = dry_run
        self._held: ReadOnlyError | None = None

    def write(self, plan: Plan) -> bool:
        """True if the events are in the index now."""
        if self.dry_run:
            plan(self.store.db)
            return False
        try:
            return not commit(self.store, plan).spooled
        except ReadOnlyError as error:
            self._held = error
            return False

    def finish(self) -> None:
        """Every batch is held before anyone is told."""
        if self._held:
            raise self._held
