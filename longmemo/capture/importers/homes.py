"""Whether a file that was imported once is still there."""

import os

from longmemo.capture.importers.items import Item
from longmemo.capture.importers.writing import Writer
from longmemo.core.instructions import PARTS

_FOLDERS = "imported folders"


class Homes:
    """A document outside the repository is named by a hash, so its folder is noted here, for this machine alone."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._store = writer, writer.store
        self._before: dict[str, str] = self._store.local.get(_FOLDERS, {})
        self._now: dict[str, str] = {}

    def note(self, item: Item) -> None:
        if item.document and item.document not in self._now:
            self._now[item.document] = os.path.dirname(os.path.realpath(item.place))

    def is_gone(self, document: str) -> bool:
        if folder := self._before.get(document):
            return not os.path.isdir(folder)
        root, name = self._store.place.root, document.removesuffix(PARTS)
        is_path = "." in name or "/" in name
        return root is not None and is_path and not os.path.exists(os.path.join(root, name))

    def save(self) -> None:
        relative = self._store.place.relative
        outside = {document: folder for document, folder in self._now.items() if os.path.isabs(relative(folder))}
        if self._store.writable and not self._writer.dry_run and not outside.items() <= self._before.items():
            self._store.local.put(_FOLDERS, self._before | outside)
