"""An agent keeps what it has of all projects in one folder. Which of that is about another repository?"""

import hashlib
import os
import re

from longmemo.core import files
from longmemo.core.place import Place, find_place
from longmemo.recall.instructions import claude_project
from longmemo.transcripts.model import Transcript


def is_anothers_transcript(place: Place, path: str, transcript: Transcript) -> bool:
    if place.root is None:
        return False
    folder = next((message.cwd for message in transcript.messages if message.cwd), None)
    if transcript.project_hash:
        folder = files.read_text(os.path.join(os.path.dirname(path), os.pardir, ".project_root"))
    if not folder:
        ours = {hashlib.sha256(os.fsencode(each)).hexdigest() for each in (place.cwd, place.root, _root(place))}
        return len(transcript.project_hash or "") == 64 and transcript.project_hash not in ours
    if other := find_place(folder) if os.path.isdir(folder) else None:
        return other.common_dir != place.common_dir
    # The folder is gone, or was on another machine.
    return os.path.basename(_root(place)) not in folder.replace("\\", "/").split("/")


def is_anothers_note(place: Place, path: str, imported: str) -> bool:
    """Claude Code's auto-memory, unless the folder that is `imported` is that project's own."""
    spelt = os.path.abspath(path).replace(os.sep, "/")
    found = re.search(r"/projects/((?:[A-Za-z]-)?-[^/]*)/memory/", spelt)
    if place.root is None or found is None or len(os.path.abspath(imported)) >= found.end(1):
        return False
    return not found[1].endswith("-" + claude_project(os.path.basename(_root(place))))


def _root(place: Place) -> str:
    return place.main().root or place.cwd
