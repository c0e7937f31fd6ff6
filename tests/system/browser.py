"""Chromium, watched for what no page of the dashboard may ever do."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.cluster import PATIENCE_S

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
REPORT_VIOLATIONS = "addEventListener('securitypolicyviolation', (event) => console.error(event.violatedDirective))"
# Chromium logs every answer but a success. These are the ones that the API gives in the ordinary way.
ORDINARY_FAILURE = re.compile(r"Failed to load resource: (.* status of (401|404|503) |net::ERR_)")


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "these tests need `chromium` on the PATH"
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextmanager
def watched_tab(browser, port, **options):
    """Fails on a script's error, a breach of the policy, a dialog, or a request to any other origin."""
    origin, faults = f"http://127.0.0.1:{port}", []

    def on_console(message):
        ordinary = ORDINARY_FAILURE.match(message.text) and message.location["url"].startswith(f"{origin}/v1/")
        if message.type in ("error", "warning") and not ordinary:
            faults.append(message.text)

    with browser.new_context(base_url=origin, **options) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("console", on_console)
        context.on("weberror", lambda failure: faults.append(failure.error.stack))
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        context.on("request", lambda request: request.url.startswith(f"{origin}/") or faults.append(request.url))
        tab = context.new_page()
        tab.faults = faults
        yield tab
    assert not faults
