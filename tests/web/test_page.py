"""The page in a browser, against a real library. One file, so that the tests share one stack."""

import base64
import csv
import json
import re
import shutil
import zipfile

import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests import demo
from tests.support import eventually, settled
from tests.web.browser import chromium, visit
from tests.web.collection import (
    AVI_SECONDS,
    MARKUP,
    hummed,
    played,
    write_oddities,
    write_wav,
)

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def oddities(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oddities")
    write_oddities(folder, demo.samples(tmp_path_factory) / "image/regatta.jpg")
    return folder


@pytest.fixture(scope="module")
def files(tmp_path_factory, oddities):
    """The library's files, by name."""
    paths = [*demo.samples(tmp_path_factory).glob("*/*"), *oddities.iterdir()]
    return {path.name: path for path in paths}


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    return tmp_path_factory.mktemp("microphone") / "heard.wav"


@pytest.fixture(scope="module")
def browser(microphone, files):
    """After the files, whose making needs an event loop of its own."""
    with chromium(microphone) as browser:
        yield browser


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    return demo.indexed(tmp_path_factory, workers=1)


@pytest.fixture(scope="module")
def client(product, oddities):
    with product.serving(oddities) as client:
        settled(client)
        yield client


@pytest.fixture
def user(browser, client):
    with visit(browser, client.url) as user:
        yield user


def playhead(user):
    """The seconds that the player itself has reached, once it has some of the file."""
    media = user.details.locator("video, audio")
    eventually(lambda: media.evaluate("media => media.readyState >= 2"))
    return media.evaluate(
        "media => media.played.length ? media.played.start(0) : media.currentTime"
    )


def test_the_pages_files_come_under_a_strict_policy(client):
    with httpx.Client(base_url=client.url) as http:
        policy = http.get("/").headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert not re.search("unsafe|http|[*]", policy)
        known = {"if-none-match": http.get("/web/main.js").headers["etag"]}
        assert http.get("/web/main.js", headers=known).status_code == 304
        assert http.get("/web/router.js", headers=known).status_code == 200
        assert http.get("/web/%2e%2e/gateway.py").status_code == 404


def test_words_find_a_moment_and_back_reload_and_links_return_to_it(user):
    library = user.open().results()
    user.audit()
    user.type_words("steer by the stars")
    assert user.results()[0] == "under-sail.mp4"
    expect(user.tiles.first).to_contain_text("at 0:06")
    user.tiles.first.get_by_role("link").click()
    assert 6 <= playhead(user) < 7
    expect(user.details).to_contain_text("Why it matched")
    expect(user.details.get_by_role("group", name="Matches")).to_contain_text("0:06")
    user.audit()

    user.page.reload()
    expect(user.details).to_contain_text("Why it matched")
    user.page.keyboard.press("Escape")
    expect(user.tiles.first.get_by_role("link")).to_be_focused()
    expect(user.page.get_by_role("searchbox")).to_have_value("steer by the stars")
    user.page.go_back()
    assert user.results() == library
    user.page.go_forward()
    user.press("Clear the words")
    expect(user.page.get_by_role("heading", name="Library")).to_be_visible()


def test_a_dropped_picture_is_verified_and_sliders_rerank_without_searching(user, files, tmp_path):
    Image.open(files["balloons.jpg"]).reduce(2).save(query := tmp_path / "query.png")
    user.open().results()
    user.drop("Search with it", query)
    expect(user.tiles.first).to_contain_text("Verified")
    by_default = user.results()
    user.press("Refine")
    user.builder.get_by_text("Weights").click()
    user.builder.get_by_label("Subject").fill("0")
    eventually(lambda: user.results() != by_default)
    for slider in (sliders := user.builder.locator(".weight input")).all():
        slider.press("Home")
    expect(sliders.last).not_to_have_value("0")
    user.builder.get_by_label("Exactness").fill("3")
    expect(user.tiles).to_have_count(2)
    assert [json.loads(sent)["type"] for sent in user.sent].count("Q_SIM") == 1
    user.audit()

    eventually(lambda: "exactness" in user.page.evaluate("location.hash"))
    user.page.reload()
    assert sorted(user.results()) == ["balloons-cropped.jpg", "balloons.jpg"]


@pytest.mark.parametrize("name", ["lift-off.mp4", "gear.stl"])
def test_a_pasted_file_of_any_medium_finds_itself(user, files, name):
    user.open().results()
    user.page.evaluate(
        """([name, content]) => {
          const clipboardData = new DataTransfer();
          const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
          clipboardData.items.add(new File([bytes], name));
          dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }""",
        [name, base64.b64encode(files[name].read_bytes()).decode()],
    )
    assert user.results()[0] == name
    expect(user.tiles.first).to_contain_text("Verified")
    user.press("Refine")
    expect(user.builder.get_by_label("Exactness")).to_be_visible()


def test_a_colour_sketch_with_undo_and_over_a_picture(user):
    user.open("?type=image").press("Draw it")
    pad = user.builder.locator(".pad")
    for colour, height in [("Orange", 0.1), ("Brown", 0.9), ("Sand", 0.4), ("Deep blue", 0.5)]:
        user.choose(colour)
        user.drag(pad, (0.01, height), (1, height))
    user.press("Undo")
    assert user.results()[0] == "red-canyon.jpg"
    middle = "canvas => [...canvas.getContext('2d').getImageData(400, 260, 1, 1).data]"
    assert pad.locator("canvas").evaluate(middle) == [0xE2, 0xC3, 0x9B, 255]
    user.audit()

    user.tile("winter-forest.jpg").get_by_role("link").click()
    user.press("Draw over")
    user.choose("Fine brush")
    user.drag(pad, (0.1, 0.1), (0.2, 0.1))
    assert user.results()[0] == "winter-forest.jpg"


def test_a_line_sketch_finds_a_model(user):
    user.open("?type=model3d&builder=1").press("Line sketch")
    pad = user.builder.locator(".pad")
    user.drag(pad, (0.35, 0.9), (0.35, 0.1), (0.55, 0.12), (0.55, 0.5), (0.55, 0.85))
    user.drag(pad, (0.35, 0.52), (0.55, 0.5), (0.68, 0.58), (0.47, 0.62), (0.35, 0.52))
    user.drag(pad, (0.68, 0.58), (0.68, 0.92))
    user.drag(pad, (0.47, 0.62), (0.47, 0.97))
    assert user.results()[0] == "chair.obj"


def test_a_motion_arrow_drawn_by_keyboard(user):
    user.open("?builder=1").press("Motion")
    user.builder.locator(".pad").focus()
    for key in ["ArrowRight"] * 5 + ["ArrowDown"] * 7 + ["Space"] + ["ArrowUp"] * 15 + ["Space"]:
        user.page.keyboard.press(key)
    assert user.results()[0] == "lift-off.mp4"


def test_the_microphone_takes_an_excerpt_and_a_hum(user, microphone):
    write_wav(microphone, played("Night train", start=4))
    user.open().press("Record it")
    user.record(3)
    assert user.results()[0] == "night-train.mp3"
    user.audit()

    write_wav(microphone, hummed("Music box"))
    user.press("Remove Recording")
    user.press("Humming")
    user.record(7)
    assert user.results()[0] == "music-box.mp3"


def test_trimming_chooses_the_part_of_a_sound(user, tmp_path):
    first, second = (played(title, start=11)[:110_250] for title in ("Music box", "Rainy window"))
    user.open("?builder=1").pick(
        "Search with a file", write_wav(tmp_path / "mix.wav", np.concatenate([first, second]))
    )
    user.builder.get_by_label("Exactness").fill("3")
    user.drag(user.builder.locator(".wave"), (0.01, 0.5), (0.6, 0.5))
    expect(user.builder).to_contain_text("0:06.0 to 0:10.0")
    assert user.results() == ["rainy-window.mp3"]
    user.tiles.first.get_by_role("link").click()
    assert playhead(user) == pytest.approx(12, abs=0.2)


def test_a_class_finds_its_models(user):
    user.open("?builder=1").press("3D class")
    user.choose("chair")
    assert user.results()[0] == "chair.obj"
    user.audit()


def test_terms_joined_by_and_or_and_then(user):
    user.open("?builder=1&type=video")
    for words in ("ignition", "moon"):
        user.press("Words", user.builder)
        user.page.keyboard.type(words)
        user.page.keyboard.press("Enter")

    def asked():
        user.results()
        return json.loads(user.sent[-1])["query"]["components"]

    first, second = ({"type": "text", "text": words} for words in ("ignition", "moon"))
    assert asked() == [{"terms": [first, second]}]
    user.choose("Or")
    assert asked() == [{"terms": [first]}, {"terms": [second]}]
    user.choose("Then")
    assert asked() == [{"terms": [first], "then": [{"terms": [second], "within": 10}]}]
    assert user.results()[0] == "lift-off.mp4"
    user.audit()


def hold_back_stream(user):
    """The page's sockets, and the messages for it, which reach it only if the test sends them."""
    sockets, held = [], []

    def hold_back(socket):
        sockets.append(socket)
        socket.connect_to_server().on_message(lambda text: held.append(json.loads(text)))

    user.page.route_web_socket("**/v1/stream", hold_back)
    return sockets, held


def rankings_once_ended(user, held):
    eventually(lambda: user.page.wait_for_timeout(50) or (held and held[-1]["type"] == "QR_END"))
    return [message for message in held if message["type"] == "QR_RANKING"]


def test_a_verified_match_shows_at_once_and_early_look_alikes_only_later(user, files):
    sockets, held = hold_back_stream(user)
    user.page.clock.install(time=0)
    user.open("?type=image").results()
    user.page.clock.pause_at(3600)
    user.pick("Search with a file", files["balloons.jpg"])
    expect(user.page.get_by_role("heading", name="Results")).to_be_visible()
    user.page.clock.run_for(100)
    early, *_, last = rankings_once_ended(user, held)
    assert "semantic" in last["results"][0]["scores"].keys() - early["results"][0]["scores"].keys()
    sockets[0].send(json.dumps(early))
    expect(user.tiles.locator(".name")).to_have_text(["balloons.jpg", "balloons-cropped.jpg"])
    user.page.clock.run_for(1000)
    expect(user.tiles.nth(2)).to_contain_text(early["results"][2]["name"])


def test_late_results_do_not_move_the_tiles_under_the_pointer(user):
    sockets, held = hold_back_stream(user)
    user.open("?q=boats")
    ranking = rankings_once_ended(user, held)[-1]
    best, second, *_ = (hit["name"] for hit in ranking["results"])

    sockets[0].send(json.dumps(ranking | {"results": ranking["results"][1:]}))
    user.tile(second).hover()
    for message in (ranking, held[-1]):
        sockets[0].send(json.dumps(message))
    expect(user.page.get_by_role("button", name="late results")).to_be_visible()
    expect(user.tiles.first).to_contain_text(second)
    assert user.results()[:2] == [best, second]


def test_a_host_without_websockets_is_asked_by_http(user):
    user.page.route_web_socket("**/v1/stream", lambda socket: socket.close())
    assert user.open("?q=steer by the stars").results()[0] == "under-sail.mp4"
    assert any(address.endswith("/v1/search") for address in user.requests)


def test_more_and_less_like_this_are_one_click(user):
    user.open("?type=image").press("More like city-at-night.jpg")
    before = user.results()
    assert "city-at-dawn.jpg" in before[:3]
    user.press(f"Less like {before[0]}")
    assert before[0] not in user.results()
    user.press(f"Remove Not like {before[0]}")
    assert user.results() == before


def test_tags_and_filters_and_names_stay_text(user):
    user.open("?builder=1").press("Add a filter")
    user.builder.get_by_label("Field").fill("name")
    user.builder.get_by_label("Comparison").select_option("contains")
    user.builder.get_by_label("Value").fill("<img")
    user.page.keyboard.press("Enter")
    assert user.results() == [MARKUP]
    user.tiles.first.get_by_role("link").click()
    user.details.get_by_label("Add a tag").fill(tag := "<b>maths & more")
    user.page.keyboard.press("Enter")
    user.details.get_by_role("link", name=tag).click()
    expect(user.page.locator(".toolbar")).to_contain_text(f"tag is {tag}")
    assert user.results() == [MARKUP]


def test_what_the_browser_cannot_show_is_converted(user, client, files):
    def show(name):
        user.open(f"?open={client.object(files[name]).id}")
        expect(user.details.get_by_role("heading", name=name)).to_be_visible()

    show("pages.tif")
    expect(picture := user.details.get_by_alt_text("pages.tif")).to_have_js_property(
        "naturalWidth", 600
    )
    user.press("Page 2")
    expect(picture).to_have_js_property("naturalWidth", 700)
    picture.click()
    expect(picture).to_have_css("scale", "2")
    for name in ("scale.mid", "old.avi"):
        show(name)
        expect(user.details).to_contain_text("A converted copy of 0:00")
        assert playhead(user) < 1
    user.details.get_by_label("Position").fill(str(AVI_SECONDS - 2))
    expect(user.details).to_contain_text(f"0:{AVI_SECONDS - 2} to 0:{AVI_SECONDS}")

    show("chair.obj")
    expect(canvas := user.details.locator("canvas")).to_be_visible()
    before = canvas.screenshot()
    user.drag(canvas, (0.5, 0.5), (0.6, 0.5))
    assert canvas.screenshot() != before
    user.audit()


def test_ratings_become_a_truth_file_that_eval_reads(user, product, files, tmp_path, monkeypatch):
    user.open("?rating=1").pick("Search with a file", files["balloons.jpg"])
    user.results()
    user.tile("balloons-cropped.jpg").get_by_role("link").click()
    user.press(best := "3: Just what was wanted", user.details)
    user.press("Close")
    expect(user.tiles.get_by_role("button", name=best, pressed=True)).to_have_count(1)
    for words in ("=a fractal", "a fractal, “grey”"):
        user.type_words(words)
        user.results()
        user.tile(MARKUP).get_by_role("link").press("2")
        user.tiles.nth(1).get_by_role("link").press("0")
    user.audit()
    user.page.get_by_role("link", name="Ratings").click()
    user.page.reload()
    with user.page.expect_download() as download:
        user.press("Export the truth file")
    user.audit()

    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    with (tmp_path / "truth.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert sorted(row["type"] for row in rows) == ["file", "query", "query", "text", "text"]
    assert not [cell for row in rows for cell in row.values() if cell[0] in "=+-@"]
    monkeypatch.chdir(tmp_path)
    figures = product.json("eval", "truth.csv")
    assert (figures["queries"], figures["success_at_5"]) == (3, 1)


def test_duplicates_and_failures_on_a_dark_phone(browser, client):
    with visit(browser, client.url, color_scheme="dark", **PHONE) as user:
        user.open().page.get_by_role("link", name="1 file failed").tap()
        expect(user.page.locator(".failures")).to_contain_text("broken.jpg")
        user.audit()
        user.page.get_by_role("link", name="Duplicates").tap()
        balloons = user.page.locator(".panel", has_text="2 copies of balloons.jpg")
        expect(balloons.locator(".name")).to_have_text(["balloons.jpg", "balloons-cropped.jpg"])
        expect(user.page.locator(".copy", has_text="Identical")).to_have_count(2)
        user.audit()
        balloons.get_by_role("link").first.tap()
        user.swipe_left(user.details.get_by_alt_text("balloons.jpg"))
        expect(user.details.get_by_role("heading", level=2)).to_have_text("balloons-cropped.jpg")
        user.open("?q=boats&builder=1&where=width>1").press("Colour sketch")
        user.results()
        user.audit()


def test_a_refused_query_says_why_and_a_damaged_link_opens_the_library(user, files):
    user.open("?terms=[{%22type%22:%22paint%22,%22strokes%22:7}]&at=x")
    assert user.results()
    user.pick("Search with a file", files["lift-off.srt"])
    expect(user.page.get_by_role("alert")).to_contain_text("lift-off.srt")


def test_sign_in_then_fill_an_empty_library_and_scroll_through_it(browser, make_toys, tmp_path):
    toys = make_toys(tmp_path, token=(token := "a-token-for-this-test"), workers=1)
    with toys.serving() as client, visit(browser, client.url) as user:
        user.open().page.get_by_label("Token").fill("wrong")
        user.press("Sign in")
        expect(user.page.get_by_role("alert")).to_have_text("That is not the token.")
        assert "401" in user.errors.pop()
        user.audit()
        user.page.get_by_label("Token").fill(token)
        user.press("Sign in")
        expect(user.page.get_by_text("Your library is empty")).to_be_visible()
        user.page.reload()
        expect(user.page.get_by_text("suchlike index")).to_be_visible()
        user.audit()

        toys.write("dropped/inner/slow.toy", "wait")
        (toys.folder / "dropped/notes.txt").write_text("No medium.")
        user.drop("Add to the library", toys.folder / "dropped")
        expect(tray := user.page.get_by_role("region", name="Uploads")).to_contain_text("1 of 2")
        expect(tray).to_contain_text("notes.txt is not")
        assert "422" in user.errors.pop()
        expect(user.page.get_by_text("Indexing, 1 to go")).to_be_visible()
        user.audit()
        toys.go.touch()
        expect(user.tile("slow.toy")).to_be_visible()

        for number in range(130):
            toys.write(f"drive/{number}.toy", number)
        toys.run("index", drive := toys.folder / "drive")
        shutil.rmtree(drive)
        drive.mkdir()
        client.index(drive)
        user.page.reload()
        expect(user.page.get_by_text("1 folder offline")).to_be_visible()
        eventually(lambda: user.page.mouse.wheel(0, 9000) or user.tile("slow.toy").count())
        assert user.tiles.count() < 60
        user.tile("slow.toy").scroll_into_view_if_needed()
        user.page.reload()
        expect(user.tile("slow.toy")).to_be_in_viewport()
        user.tile("slow.toy").get_by_role("link").click()
        user.page.on("dialog", lambda question: question.accept())
        removed = f"404 (Not Found) at {client.url}/v1/objects/{user.page.url.split('open=')[1]}/"
        assert not user.errors, user.errors
        user.press("Remove")
        expect(user.tile("slow.toy")).to_have_count(0)
        user.type_words("77")
        assert user.results()[0] == "77.toy"
        user.press("Sign out")
        expect(user.page.get_by_label("Token")).to_be_visible()
        # Its pictures may have been on their way when it was removed.
        user.errors[:] = [error for error in user.errors if removed not in error]
