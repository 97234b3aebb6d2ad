import json
import shutil
import threading
from http.client import HTTPConnection

import pytest

from harkback import Turn
from harkback_server.explorer.server import Explorer
from tests.sample_caller import tell_story

MARKUP = "<img src=x onerror=document.title='run'><b>bold</b>"


@pytest.fixture
def explorer(client, user):
    with Explorer(client, user) as explorer:
        threading.Thread(target=explorer.serve_forever, args=[0.01]).start()
        yield explorer
        explorer.shutdown()


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs `chromium` on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, explorer):
    page, faults = browser.new_page(viewport={"width": 1400, "height": 800}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request", lambda request: f":{explorer.server_port}/" in request.url or faults.append(request.url)
    )

    def open_page():
        page.goto(explorer.url)
        page.locator("#summary", has_text="entit").wait_for()
        return page

    yield open_page
    page.close()
    assert not faults


def on_canvas(page, selector):
    script = "async (which) => (await import('/drawing.js')).canvas.$(which).map((one) => one.data('label'))"
    return page.evaluate(script, selector)


def open_entity(page, name):
    page.get_by_label("Find an entity").fill(name)
    page.locator("#matches button", has_text=name).first.click()
    page.locator("#entity h2", has_text=name).wait_for()


def request(explorer, method="POST", path="/calls/GetGraph", body=None, **headers):
    connection = HTTPConnection("127.0.0.1", explorer.server_port)
    body = json.dumps({"userId": explorer.user_id}) if body is None and method == "POST" else body
    connection.request(method, path, body, {"X-Token": explorer.token} | headers)
    with connection.getresponse() as response:
        return response.status, response.headers


def test_only_the_page_itself_gets_data(explorer):
    own = f"http://127.0.0.1:{explorer.server_port}"

    assert request(explorer, Origin=own)[0] == 200
    assert request(explorer, **{"X-Token": ""})[0] == 403
    assert request(explorer, **{"X-Token": "é" + explorer.token})[0] == 403
    assert request(explorer, Origin="https://elsewhere.example")[0] == 403
    assert request(explorer, Origin="null")[0] == 403
    assert request(explorer, Host="elsewhere.example")[0] == 403
    assert request(explorer, "GET", "/", Host="elsewhere.example")[0] == 403
    assert "Access-Control-Allow-Origin" not in request(explorer, "OPTIONS")[1]
    assert "frame-ancestors 'none'" in request(explorer, "GET", "/")[1]["Content-Security-Policy"]


def test_it_offers_no_other_user_call_or_file(explorer):
    assert request(explorer, body=json.dumps({"userId": "someone-else"}))[0] == 400
    assert request(explorer, path="/calls/ListUsers", body="{}")[0] == 400
    assert request(explorer, path="/calls/DeleteUser")[0] == 404
    assert request(explorer, "GET", "/../server.py")[0] == 404
    assert [request(explorer, body=body)[0] for body in (b"\xff", "[", "[]", "[" * 50_000)] == [400] * 4


def test_a_recall_lights_its_seed_hops_and_adjacent_turns_and_a_click_expands(client, user, open_page):
    tell_story(client, user)
    page = open_page()
    assert "Pretzel" in on_canvas(page, ".entity")
    assert "token" not in page.url

    page.get_by_label("Limit").fill("3")
    page.get_by_label("Query").fill("Why am I dizzy?")
    page.get_by_role("button", name="Recall").click()
    page.locator(".memory").first.wait_for()

    assert "dizzy" in on_canvas(page, "node.seed")[0]
    assert any("ladders" in label for label in on_canvas(page, "node.hop"))
    assert {"tamsulosin", "Dr Achterberg"} <= set(on_canvas(page, ".bridge"))
    assert on_canvas(page, "node.adjacent")
    assert "Pretzel" in on_canvas(page, ".dimmed")

    page.evaluate(
        "async () => void (await import('/drawing.js')).canvas.$('[label=\"Dr Achterberg\"]').emit('tap')"
    )
    page.locator("#entity mark").first.wait_for()
    assert "ladders" in on_canvas(page, ".entity")
    page.locator("#entity .card .link").first.click()
    assert "stay off ladders" in page.locator("dialog .this").inner_text()


def test_entities_are_merged_split_and_renamed_from_the_page(client, user, open_page):
    client.remember(user, "first", "I saw Dr Okafor about my knee.")
    client.remember(user, "second", "I rang Mrs Bellweather about the rent.")
    client.flush(user)
    page = open_page()

    def people():
        return sorted(entity.mention_count for entity in client.find_entities(user, types=["person"]))

    open_entity(page, "Okafor")
    page.get_by_role("button", name="Merge…").click()
    page.locator("dialog input").fill("Bell")
    page.locator("dialog .matches button").click()
    page.get_by_role("button", name="Merge", exact=True).click()
    page.locator("#entity", has_text="2 mentions").wait_for()
    assert people() == [2]

    page.get_by_label("Split this turn off").first.check()
    page.get_by_role("button", name="Split…").click()
    page.get_by_role("button", name="Split", exact=True).click()
    page.locator("#entity", has_text="1 mention").wait_for()
    assert people() == [1, 1]

    page.get_by_role("button", name="Rename…").click()
    page.locator("dialog input").fill(MARKUP)
    page.keyboard.press("Enter")
    page.locator("#entity h2", has_text=MARKUP).wait_for()


def test_facts_are_edited_from_the_page_and_markup_stays_text(client, user, open_page):
    client.remember(user, MARKUP, Turn(f"Dr Okafor wrote {MARKUP}", speaker=MARKUP))
    client.flush(user)
    page = open_page()
    page.get_by_role("tab", name="Facts").click()

    page.get_by_label("New fact").fill(f"Likes {MARKUP}")
    page.get_by_role("button", name="Add").click()
    fact = page.locator(".fact", has_text="Likes")
    fact.get_by_text("Pin").click()
    fact.get_by_text("Unpin").wait_for()
    fact.get_by_text("Correct").click()
    page.locator("dialog input").fill("Likes green tea.")
    page.keyboard.press("Enter")
    fact.get_by_text("green tea").wait_for()
    assert "Likes green tea." in [each.text for each in client.list_facts(user)]
    fact.get_by_text("Delete").click()
    page.locator("dialog .primary").click()
    fact.wait_for(state="detached")

    open_entity(page, "Okafor")
    page.locator("#entity .card .link").first.click()
    assert MARKUP in page.locator("dialog .this").inner_text()
    assert (page.title(), page.locator("img[src=x]").count()) == ("Harkback explorer", 0)
