"""Writing many small blobs at once."""

import pygit2

from longmemo.store.git import git

_LOOSE_AT_MOST = 100


def write_blobs(repo: pygit2.Repository, blobs: list[bytes]) -> None:
    """Each loose object costs a file and two fsyncs, so a large batch becomes one pack."""
    if len(blobs) <= _LOOSE_AT_MOST:
        for blob in blobs:
            repo.create_blob(blob)
        return
    stream = b"".join(b"blob\ndata %d\n%s\n" % (len(blob), blob) for blob in blobs)
    git(repo.path, "fast-import", "--quiet", "--depth=0", feed=stream, timeout=3600)
