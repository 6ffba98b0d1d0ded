"""Running the git command line, for what libgit2 cannot do or does without the user's credentials."""

import os
import subprocess

from longmemo.core.errors import LongMemoError

# A git hook inherits these, and they would point any other git command at the wrong repository.
_LOCAL_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY"),
    *("GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_IMPLICIT_WORK_TREE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE"),
)


class GitError(LongMemoError):
    """A git command failed."""


def environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}
    return kept | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


def git(folder: str, *arguments: str, feed: bytes = b"", timeout: float = 120) -> str:
    try:
        done = subprocess.run(
            ["git", "-c", "core.quotePath=false", *arguments],
            cwd=folder,
            env=environment(),
            input=feed,
            capture_output=True,
            timeout=timeout,
        )
    except FileNotFoundError:
        cause = "git is not on PATH. Install git" if os.path.isdir(folder) else f"{folder} is gone. Restore it"
        raise GitError(f"{cause}, then try again.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"`git {arguments[0]}` gave no answer in {timeout:.0f} seconds. Try it by hand.") from None
    if done.returncode:
        raise GitError(f"`git {arguments[0]}` failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")
