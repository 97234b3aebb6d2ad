"""Takes the explorer's picture for the docs: python -m bench.explorer_screenshot docs/explorer.png"""

import shutil
import sys
import tempfile
import threading

from playwright.sync_api import sync_playwright

from harkback_server.embedded import embedded
from harkback_server.explorer.server import Explorer
from tests.sample_caller import tell_story

with tempfile.TemporaryDirectory() as folder, embedded(folder) as client, sync_playwright() as playwright:
    tell_story(client, "tiago")
    explorer = Explorer(client, "tiago")
    threading.Thread(target=explorer.serve_forever, daemon=True).start()
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1720, "height": 980}, locale="en-GB", device_scale_factor=1)
    page.goto(explorer.url)
    page.get_by_text("entities").wait_for()
    page.get_by_label("Limit").fill("3")
    page.get_by_label("Query").fill("Why am I dizzy?")
    # The layout starts at random, so each run offers a few to choose from.
    for path in sys.argv[1:]:
        page.get_by_role("button", name="Overview").click()
        page.wait_for_timeout(1500)
        page.get_by_label("Query").press("Enter")
        page.wait_for_timeout(1500)
        page.locator(".memory summary button").last.click()
        page.wait_for_timeout(2000)
        page.screenshot(path=path)
