"""`suchlike eval` on a real library whose right answers are known by construction."""

import base64
import tomllib
from xml.etree.ElementTree import tostring

import lxml.html
import numpy as np
import pytest
import trimesh
from PIL import Image

from tests.support import Product

COLOURS = {"red": (220, 30, 30), "green": (30, 170, 30), "blue": (40, 40, 230)}
PATTERNS = 4
MARKUP = '<img src=x onerror="alert(1)">'


def picture(colour, pattern):
    """Colour gives the class away. The stripes are shared across classes, so edges mislead."""
    y, x = np.mgrid[:128, :128]
    stripes = (x, y, x + y, x - y)[pattern] // 16 % 2
    return Image.fromarray((np.multiply.outer(1 - 0.6 * stripes, colour)).astype(np.uint8))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    (media := folder / "media").mkdir()
    for name, colour in COLOURS.items():
        for pattern in range(PATTERNS):
            picture(colour, pattern).save(media / f"{name}{pattern}.png")
    picture((225, 35, 30), 1).save(media / f"{MARKUP}.png")
    picture(COLOURS["blue"], 2).save(folder / "query.jpg")
    for number, stretch in enumerate((1.0, 1.1)):
        trimesh.creation.box((1, 1, 5 * stretch)).export(media / f"m{number}.off")
        trimesh.creation.icosphere(2).apply_scale((1, 1, stretch)).export(media / f"m1{number}.off")
    return folder


@pytest.fixture(scope="module")
def product(folder):
    product = Product(
        folder / "library",
        services="image,model3d",
        weights="image.edge=1,image.globalcolor=0.01",
        workers=1,
    )
    categories = ("edge", "globalcolor", "sphericalharmonicslow")
    product.run("index", folder / "media", *(f"--category={name}" for name in categories))
    return product


@pytest.fixture(scope="module")
def served(product):
    """A server keeps the services warm, and has each command forward to it."""
    with product.serving():
        yield product


@pytest.fixture
def evaluate(served, folder, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def evaluate(truth, *options, status=0, name="truth.csv", as_json=True):
        (folder / name).write_text(truth)
        run = served.json if as_json else served.run
        return run("eval", folder / name, *options, status=status)

    return evaluate


LABELS = "file,label\n" + "".join(
    f"media/{name}{pattern}.png,{name}\n" for name in COLOURS for pattern in range(PATTERNS)
)


def test_it_needs_no_server(product, folder, tmp_path):
    (folder / "alone.csv").write_text("query,relevant\nquery.jpg,media/blue2.png\n")
    figures = product.json("eval", folder / "alone.csv", "--report", tmp_path / "r.html")
    assert (figures["queries"], figures["mrr"], figures["map"]) == (1, 1, 1)


def test_an_encoding_can_be_named(served, folder, tmp_path):
    truth = "query,relevant,label\nquery.jpg,media/blue2.png,été\n"
    (folder / "old.csv").write_text(truth, "cp1252")
    options = "--encoding", "windows-1252", "--report", tmp_path / "report.html"
    assert served.json("eval", folder / "old.csv", *options)["queries"] == 1


def test_a_term_that_the_chosen_media_cannot_answer_is_named(served, folder):
    said = served.run("search", folder / "media/m0.off", "--text", "red0", "--type", "image").stderr
    assert said == "The model3d term was not used: none of the media searched can answer it.\n"


def test_labels_are_scored_overall_by_class_and_by_category(evaluate):
    figures = evaluate(LABELS)
    assert figures["queries"] == 12
    assert {name: each["queries"] for name, each in figures["classes"].items()} == dict.fromkeys(
        COLOURS, PATTERNS
    )
    # Perfect only if a query's own object and the unlabelled red picture are both passed over.
    colour = figures["categories"]["globalcolor"]
    assert [colour[key] for key in ("map", "first_tier", "dcg", "precision_at_5")] == pytest.approx(
        [1, 1, 1, 3 / 5]
    )
    assert figures["categories"]["edge"]["nearest_neighbour"] == 0
    assert figures["map"] < 0.6
    assert "Unlabelled objects (1)" in figures["notes"][0]


def test_the_limit_cuts_the_results_and_categories_replace_the_mix(evaluate):
    figures = evaluate(LABELS, "--category", "globalcolor=2", "--limit", 2)
    assert [figures[key] for key in ("map", "recall_at_10", "ndcg")] == pytest.approx(
        [2 / 3, 2 / 3, 1]
    )
    assert list(figures["categories"]) == ["globalcolor"]


def test_pairs_are_scored_by_the_order_that_search_gives(evaluate, served, folder):
    hits = served.json("search", folder / "query.jpg")["results"]
    first, third = hits[0]["paths"][0], hits[2]["paths"][0]
    figures = evaluate(f"query,relevant,grade\nquery.jpg,{first},1\nquery.jpg,{third},3\n")
    assert figures["mrr"] == figures["map"] == pytest.approx(1 / 3)
    assert figures["ndcg"] == pytest.approx((1 + 3 / 2) / (3 + 1 / np.log2(3)))


def test_an_indexed_query_finds_itself_only_if_that_is_asked_for(evaluate):
    rows = [f"media/blue0.png,media/blue{pattern}.png" for pattern in (1, 2, 3)]
    truth = "\n".join(["query,relevant", *rows, "media/green0.png,media/green0.png"])
    assert evaluate(truth, "--category", "globalcolor")["map"] == 1


def test_a_princeton_classification_finds_models_by_number(evaluate):
    truth = "PSB 1\n2 4\n\nbeam 0 2\n0\n1\n\nball 0 2\n10\n11\n"
    figures = evaluate(truth, name="test.cla")
    assert (figures["queries"], figures["first_tier"]) == (4, 1)
    assert figures["classes"].keys() == {"beam", "ball"}


def test_what_cannot_be_scored_is_left_out_and_listed(evaluate, folder):
    (folder / "broken.jpg").write_bytes(b"not a picture")
    truth = (
        "query,relevant\nquery.jpg,media/blue2.png\nquery.jpg,media/typo.png\n"
        "broken.jpg,media/red0.png\ngone.jpg,media/red0.png\nmedia/red1.png,\n"
    )
    figures = evaluate(truth, status=3)
    assert (figures["queries"], figures["map"]) == (1, 1)
    left_out = {each["path"].rpartition("/")[2] for each in figures["skipped"]}
    assert left_out == {"typo.png", "broken.jpg", "gone.jpg", "red1.png"}


@pytest.mark.parametrize(
    ("truth", "options", "status", "cause"),
    [
        ("file,label\na.png,x\nb.png,x\n", [], 1, "not in the library"),
        ("file,label\nmedia/red0.png,x\nmedia/red1.png,y\n", [], 1, "share a label"),
        ("query,relevant\nquery.jpg,media/blue2.png\n", ["--tune"], 1, "at least 4"),
        (LABELS, ["--category", "smell"], 1, "smell does not exist"),
        (LABELS, ["--category", "edge=lots"], 2, "edge=0.5"),
        (LABELS, ["--report", "photo.jpg"], 2, ".html"),
    ],
    ids=["not indexed", "no classes", "too few", "category", "weight", "report"],
)
def test_a_run_that_cannot_work_names_the_cause(evaluate, truth, options, status, cause):
    assert cause in evaluate(truth, *options, status=status, as_json=False).stderr


def test_tuning_prints_settings_that_bring_the_gain(evaluate, folder, tmp_path):
    printed = evaluate(LABELS, "--tune", as_json=False).stdout
    assert "fitted on 6 queries give a MAP of 1.000 on the other 6" in printed
    settings = printed[printed.index("[weights]") :]
    weights = tomllib.loads(settings)["weights"]["image"]
    assert weights["globalcolor"] > weights["edge"]
    (tmp_path / "tuned.toml").write_text(settings)
    tuned = Product(tmp_path / "library", services="image", config=tmp_path / "tuned.toml")
    tuned.run("index", folder / "media", "--category=edge", "--category=globalcolor")
    assert tuned.json("eval", folder / "truth.csv")["map"] == 1


def test_tuning_without_a_gain_keeps_the_weights_searched_with(evaluate):
    tuning = evaluate(LABELS, "--tune", "--category", "globalcolor=2")["tuning"]
    assert not tuning["improved"]
    assert tuning["weights"] == {"image.globalcolor": 2, "image.edge": 0}


def test_the_report_stands_alone_and_shows_markup_as_text(evaluate, folder, tmp_path):
    quoted = MARKUP.replace('"', '""')
    evaluate(
        "query,relevant,label\n"
        "media/red0.png,media/green0.png,easy\n"
        f'query.jpg,"media/{quoted}.png",<script>hard</script>\n'
    )
    page = lxml.html.fromstring((tmp_path / "truth-report.html").read_bytes())
    assert not page.xpath("//script | //*[@onerror or @href]")
    assert all(source.startswith("data:image/") for source in page.xpath("//@src"))
    worst = page.xpath("//section")[0]
    assert worst.findtext("h3") == "query.jpg (<script>hard</script>)"
    assert MARKUP in worst.text_content()
    assert base64.b64encode((folder / "query.jpg").read_bytes()) in tostring(worst)
    assert len(worst.xpath(".//img")) == 1 + 1 + 8
    assert set(page.xpath("//polyline/title/text()")) == {"All together", "edge", "globalcolor"}
