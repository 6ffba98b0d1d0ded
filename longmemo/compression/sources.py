"""Taking a conversation from a file, from bytes or from Python's own values, and writing a result out."""

import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any

from longmemo.compression.shapes import dumped
from longmemo.core import files
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.transcripts.model import Transcript
from longmemo.transcripts.reader import parse_transcript, read_transcript

Source = str | os.PathLike[str] | bytes | Sequence[Mapping[str, Any]] | Mapping[str, Any]

log = logging.getLogger("longmemo")
_PROBLEMS_TOLD = 10


def path_of(source: Source) -> str | None:
    return os.path.expanduser(source) if isinstance(source, str | os.PathLike) else None


def transcript_of(source: Source) -> Transcript:
    if (path := path_of(source)) is not None:
        transcript = read_transcript(path)
    elif isinstance(source, bytes):
        transcript = parse_transcript(source, "stdin")
    else:
        try:  # One message a line, so that a line's number is the message's.
            text = dumped(source) if isinstance(source, Mapping) else "[" + ",\n".join(map(dumped, source)) + "]"  # type: ignore[arg-type]
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(
                f"The messages are not plain JSON: {error}. Pass dicts, as `model_dump()` gives."
            ) from None
        transcript = parse_transcript(text.encode(), "messages")
    for problem in transcript.problems[:_PROBLEMS_TOLD]:
        log.warning("Skipped %s", problem)
    if len(transcript.problems) > _PROBLEMS_TOLD:
        log.warning("Skipped %d more entries; --json lists them.", len(transcript.problems) - _PROBLEMS_TOLD)
    if transcript.problems and not transcript.messages:
        raise LongMemoError(f"No message could be read. Mend {transcript.problems[0]}")
    return transcript


def checked_output(output: str | os.PathLike[str], source: str | None = None) -> str:
    path = os.path.realpath(os.path.expanduser(output))
    if source and os.path.exists(path) and os.path.exists(source) and os.path.samefile(path, source):
        raise UsageError(f"{output} is the transcript itself, which is never overwritten. Name another file.")
    if not os.path.isdir(os.path.dirname(path)) or (os.path.exists(path) and not os.path.isfile(path)):
        raise UsageError(f"{output} cannot be written. Name an ordinary file in a folder that exists.")
    return path


def write(path: str, text: str) -> None:
    files.replace(path, text.encode(), durable=True)
