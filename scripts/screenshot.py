"""Make docs/viewer.png from an invented project of 5,000 memories. It needs `chromium` on PATH."""

import os
import shutil
import sys
import tempfile
import threading
from pathlib import Path

import sample_project
from playwright.sync_api import sync_playwright

from longmemo.servers.web.listener import Server

PICTURE = Path(__file__).parent.parent / "docs" / "viewer.png"
_OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


def main(scratch: Path) -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no `chromium` on PATH. Install it, and run this again.")
    os.environ.update(LONGMEMO_HOME=str(scratch), LONGMEMO_DAEMON="0", LONGMEMO_MODEL="off")
    with sample_project.make(scratch / "shop", 5000) as memory:
        [decision] = [each for each in memory.list(kind="decision") if "PaymentIntents" in each.text]
    server = Server(str(scratch / "shop"), 0, "screenshot")
    threading.Thread(target=server.run, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE.split())
        page = browser.new_page(viewport={"width": 1600, "height": 800})
        page.goto(f"{server.url}/#token=screenshot")
        page.wait_for_selector(".memory")
        page.goto(f"{server.url}/#/graph?focus={decision.id}")
        page.click(".note.focus")
        page.wait_for_selector("#details .versions")
        page.mouse.move(0, 0)
        page.wait_for_timeout(500)
        page.screenshot(path=PICTURE)
    server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(Path(folder))
