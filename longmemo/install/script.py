"""How an agent's settings name the `longmemo` script, and how such a command is known again."""

import os
import re
import shlex
import shutil
import sys
import sysconfig

from longmemo.install.programs import which

ON_PATH = "longmemo"

_POWERSHELL_QUOTES = "'‘’‚‛"
_COMMAND = r"(?P<call>& )?(?P<script>.+) hook {agent}(?: 2>/dev/null \|\| true|; exit 0)?"


def find_script() -> str:
    """This installation's script, by its absolute path: a shim or `uv run` would cost more than the hook does."""
    folders = (sysconfig.get_path("scripts"), os.path.dirname(os.path.abspath(sys.argv[0])), None)
    return next((os.path.abspath(found) for path in folders if (found := which(ON_PATH, path))), ON_PATH)


def hook_command(script: str, agent: str, platform: str = sys.platform) -> str:
    """It succeeds even when the script is gone: Gemini CLI blocks every prompt over a hook that is not found."""
    if script == ON_PATH:  # The file may reach a teammate on any system, and this is both sh and PowerShell.
        return f"{script} hook {agent}; exit 0"
    if platform == "win32" and agent != "claude-code":  # Claude Code runs its hooks in Git Bash.
        quoted = re.sub(f"[{_POWERSHELL_QUOTES}]", r"\g<0>\g<0>", script)
        return f"& '{quoted}' hook {agent}; exit 0"
    path = script.replace("\\", "/") if platform == "win32" else script
    return f"{shlex.quote(path)} hook {agent} 2>/dev/null || true"


def script_in(command: object, agent: str) -> str | None:
    """The script that `command` runs, if it is a hook as `install` writes them."""
    found = re.fullmatch(_COMMAND.format(agent=agent), command) if isinstance(command, str) else None
    if found is None:
        return None
    if found["call"]:
        words = [re.sub(f"([{_POWERSHELL_QUOTES}])\\1", r"\1", found["script"][1:-1])]
    else:
        try:
            words = shlex.split(found["script"])
        except ValueError:
            return None
    return words[0] if len(words) == 1 and is_script(words[0]) else None


def is_script(path: object) -> bool:
    return isinstance(path, str) and re.search(r"(?i)(?:^|[/\\])longmemo(?:\.exe)?$", path) is not None


def why_unrunnable(script: str) -> str | None:
    """Found out without running it, since the name may come from a file that somebody else wrote."""
    path = shutil.which(script)
    if path is None:
        return f"`{script}` is not on PATH" if script == ON_PATH else f"{script} is gone, or cannot be run"
    with open(path, "rb") as file:
        interpreter = re.match(rb"#!\s*(/\S+)", file.readline(4096))
    if interpreter and not os.path.exists(interpreter[1]):
        return f"{path} needs {os.fsdecode(interpreter[1])}, which is gone"
    return None
