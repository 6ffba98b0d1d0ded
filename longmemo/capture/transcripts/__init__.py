"""Agents' transcripts and message lists, read into one model."""

from longmemo.capture.transcripts.durable import Heard, durable_drafts, hear
from longmemo.capture.transcripts.model import Call, Message, Result, Transcript
from longmemo.capture.transcripts.reading import NotATranscriptError, parse_transcript, read_transcript

__all__ = [
    "Call",
    "Heard",
    "Message",
    "NotATranscriptError",
    "Result",
    "Transcript",
    "durable_drafts",
    "hear",
    "parse_transcript",
    "read_transcript",
]
