"""Bringing outside records in. Each carries an origin key, so importing twice, or in two clones, adds nothing."""

import os
from datetime import datetime

from longmemo.capture import decision_records
from longmemo.capture.importers.documents import import_documents
from longmemo.capture.importers.items import Imported
from longmemo.capture.importers.writing import Writer
from longmemo.core.errors import UsageError
from longmemo.core.progress import Progress, silent
from longmemo.store.store import Store

__all__ = ["Imported", "import_path", "import_records"]


def import_path(
    store: Store, path: str, scope: str | None = None, progress: Progress = silent, *, dry_run: bool = False
) -> Imported:
    from longmemo.capture.importers.sources import Source

    if not os.path.exists(path):
        raise UsageError(f'{path} does not exist. Give a file, a folder, or "git" for the history.')
    writer = Writer(store, dry_run)
    imported = Source(writer, path, scope, progress).take_in()
    writer.finish()
    return imported


def import_records(store: Store, folder: str, progress: Progress) -> Imported:
    records, problems = decision_records.read_folder(folder, datetime.now().astimezone())
    writer = Writer(store)
    imported = import_documents(writer, folder, records, problems, None)
    writer.finish()
    if records:
        progress("Importing", len(records), len(records))
    return imported
