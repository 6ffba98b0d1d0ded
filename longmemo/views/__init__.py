"""The Markdown files that LongMemo writes: SESSION-STATE.md, MEMORY.md and memory/."""
