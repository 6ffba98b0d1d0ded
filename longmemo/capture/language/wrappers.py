"""Tell the user's own words from what an agent client or LongMemo put around them."""

import re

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
