"""The tags that LongMemo and agent clients put around text, which tell it from the user's own words."""

import re

OPEN, CLOSE = "<longmemo>", "</longmemo>"


def without_injected(text: str) -> str:
    if "longmemo" not in text:
        return text
    for opening, closing in ((OPEN, CLOSE), ("&lt;longmemo&gt;", "&lt;/longmemo&gt;")):
        first, *rest = text.split(opening)
        text = first + "".join(part.partition(closing)[2] if closing in part else opening + part for part in rest)
    return text


def defused(text: str) -> str:
    """Text that cannot open or close a fence of ours."""
    return re.sub(r"(?i)(?:<|&lt;)(\s*+/?\s*+longmemo)", r"‹\1", text) if "longmemo" in text.lower() else text


_WRAPPERS = (
    "longmemo|hook_context|hook_prompt|user-prompt-submit-hook|system[-_]reminder|ide_[a-z_]+|environment_context|"
    "user_instructions|session_context|attached_files|additional_data|user_info|turn_aborted"
)
_MACHINE_OPENINGS = (
    *("<task-notification", "<subagent_notification", "<teammate-message", "<command-", "<local-command-", "<bash-"),
    *("<user_shell_command", "<user_action", "<skill>", "<state_snapshot"),
    "# AGENTS.md instructions for",
    "Base directory for this skill:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Your task is to create a detailed summary of the conversation",
    "Another language model started to solve this problem",
    "You are performing a CONTEXT CHECKPOINT COMPACTION",
    "This is the Gemini CLI. We are setting up the context",
    "Stop hook feedback:",
    "[Request interrupted by user",
    "System: Please continue.",
    "Read HEARTBEAT.md if it exists",
)


def own_words(prompt: str) -> str:
    """The prompt less everything injected into it; empty when a machine made it."""
    if "<" in prompt:
        prompt = _without_wrappers(prompt, "<", ">")
    if "&" in prompt and "&lt;" in prompt:
        prompt = _without_wrappers(prompt, "&lt;", "&gt;")
    prompt = prompt.strip().removeprefix("\ufeff").lstrip()
    if prompt.startswith("<user_query>"):
        prompt = prompt.removeprefix("<user_query>").removesuffix("</user_query>").strip()
    return "" if prompt.startswith(_MACHINE_OPENINGS) else prompt


def _without_wrappers(text: str, lt: str, gt: str) -> str:
    opening = re.compile(rf"{lt}({_WRAPPERS})(?: [^<>\n]{{0,200}}?)?{gt}")
    kept = []
    never_closed = set()
    kept_to = position = 0
    while tag := opening.search(text, position):
        position = tag.end()
        closing = f"{lt}/{tag[1]}{gt}"
        close = -1 if closing in never_closed else text.find(closing, position)
        if close >= 0:
            position = close + len(closing)
        elif text.startswith(("\n", "\r"), position) and text[max(tag.start() - 1, 0)] in "\n<&":
            position = len(text)  # a block that a size cap cut short; inside a line, the tag is only mentioned
        else:
            never_closed.add(closing)
            continue
        kept.append(text[kept_to : tag.start()])
        kept_to = position
    return "".join([*kept, text[kept_to:]])
