"""The report: one HTML file that needs no other. It is built as a tree, so all text is escaped."""

import base64
import mimetypes
from contextlib import suppress
from importlib import resources
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import numpy as np

from suchlike.errors import NotFound
from suchlike.library import Library
from suchlike_gateway.evaluation.judge import Answer
from suchlike_gateway.evaluation.metrics import RELEVANT_GRADE, Ranking
from suchlike_gateway.evaluation.results import HEADINGS, LEGEND, Evaluation, Figures, cells

WORST_QUERIES = 12
SHOWN_RELEVANT = 2
MAX_EMBEDDED_BYTES = 4_000_000
BROWSER_PICTURES = {f"image/{kind}" for kind in ("avif", "bmp", "gif", "jpeg", "png", "webp")}
POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#8855cc")
DASHES = ("none", "8 4", "2 3")
PLOT_WIDTH, PLOT_HEIGHT = 520, 320


async def render(library: Library, evaluation: Evaluation, name: str) -> bytes:
    title = f"Suchlike evaluation of {name}"
    summary = f"{len(evaluation.answers):,} queries, up to {evaluation.limit:,} results each."
    body = [_tag("h1", title), _tag("p", " ".join([summary, *evaluation.notes]))]
    tables = {heading: _table(heading, rows) for heading, rows in evaluation.tables().items()}
    classes = tables.pop("Class", None)
    body += [*tables.values(), _tag("p", LEGEND, class_="aside")]
    if evaluation.tuning:
        verdict, settings = evaluation.advice(evaluation.tuning)
        body += [_tag("h2", "Tuning"), _tag("p", verdict), _tag("pre", settings)]
    body += [_tag("h2", "Precision against recall"), _curves(evaluation)]
    body += [_tag("h2", "The worst queries")]
    ordered = sorted(evaluation.answers, key=lambda answer: answer.ranking.average_precision())
    body += [await _query(library, evaluation, answer) for answer in ordered[:WORST_QUERIES]]
    if classes is not None:
        body += [_tag("h2", "Classes, worst first"), classes]
    if evaluation.skipped:
        items = [_tag("li", f"{each.path}: {each.reason}") for each in evaluation.skipped]
        body += [_tag("h2", "Left out"), _tag("ul", *items)]
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", title),
        _tag("style", resources.files(__package__).joinpath("report.css").read_text("utf-8")),
    )
    page = tostring(_tag("html", head, _tag("body", *body), lang="en"), "unicode", method="html")
    return f"<!doctype html>\n{page}\n".encode(errors="replace")


def _tag(tag: str, /, *content: Element | str, **attributes: object) -> Element:
    """Text must come after any child elements, or alone."""
    element = Element(
        tag, {key.strip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    )
    for part in content:
        if not isinstance(part, str):
            element.append(part)
        elif len(element):
            element[-1].tail = part
        else:
            element.text = part
    return element


def _table(heading: str, rows: dict[str, Figures]) -> Element:
    header = _tag("tr", *(_tag("th", text) for text in (heading, *HEADINGS.values())))
    lines = [
        _tag("tr", _tag("th", name, scope="row"), *(_tag("td", text) for text in cells(figures)))
        for name, figures in rows.items()
    ]
    table = _tag("table", _tag("thead", header), _tag("tbody", *lines))
    return _tag("div", table, class_="scrolling")


def _curves(evaluation: Evaluation) -> Element:
    """The mean interpolated curve of the mix, and of each category alone."""
    series: list[tuple[str, list[Ranking], dict[str, object]]] = []
    for number, name in enumerate(evaluation.categories):
        dashes = DASHES[number // len(COLOURS) % len(DASHES)]
        stroke = {"stroke": COLOURS[number % len(COLOURS)], "stroke_dasharray": dashes}
        series.append((name, evaluation.alone[name], {**stroke, "stroke_width": 1.5}))
    mixes = [
        ("Tuned weights" if evaluation.tuning else "All together", evaluation.rankings, "none")
    ]
    if evaluation.tuning:
        mixes.append(("Current weights", evaluation.tuning.before, "3 5"))
    series[:0] = [
        (name, rankings, {"stroke": "currentColor", "stroke_dasharray": dashes, "stroke_width": 3})
        for name, rankings, dashes in mixes
    ]
    plot = _tag(
        "svg", *_axes(), viewBox=f"-56 -12 {PLOT_WIDTH + 72} {PLOT_HEIGHT + 60}", role="img"
    )
    plot.set("aria-label", "Precision against recall")
    legend = _tag("ul")
    for name, rankings, style in series:
        curve = np.mean([ranking.curve() for ranking in rankings], axis=0)
        spots = zip(np.linspace(0, PLOT_WIDTH, len(curve)), PLOT_HEIGHT * (1 - curve), strict=True)
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in spots)
        plot.append(_tag("polyline", _tag("title", name), points=points, fill="none", **style))
        sample = _tag("svg", _tag("path", d="M0 5h28", **style), width=28, height=10)
        legend.append(_tag("li", sample, name))
    return _tag("div", plot, legend, class_="curves")


def _axes() -> list[Element]:
    parts = [
        _tag("text", "Recall", x=PLOT_WIDTH / 2, y=PLOT_HEIGHT + 42),
        _tag("text", "Precision", transform=f"translate(-44 {PLOT_HEIGHT / 2}) rotate(-90)"),
    ]
    for share in np.linspace(0, 1, 6):
        x, y = round(share * PLOT_WIDTH), round((1 - share) * PLOT_HEIGHT)
        parts += [
            _tag("path", d=f"M{x} 0V{PLOT_HEIGHT}M0 {y}H{PLOT_WIDTH}", class_="grid"),
            _tag("text", f"{share:.1f}", x=x, y=PLOT_HEIGHT + 20),
            _tag("text", f"{share:.1f}", x=-20, y=y + 4),
        ]
    return parts


async def _query(library: Library, evaluation: Evaluation, answer: Answer) -> Element:
    """The query, some of what it should have found, and its first results."""
    case, ranking, grades = answer.case, answer.ranking, answer.case.judged()
    name = case.query.name if isinstance(case.query, Path) else case.query
    picture = await _thumbnail(library, case.own) if case.own else _embedded(case.query)
    figures = [_figure(picture, "Query", name, "query")]
    shown = {hit.id for hit in answer.first_hits}
    relevant = [key for key, grade in grades.items() if grade >= RELEVANT_GRADE]
    relevant.sort(key=lambda key: (key in shown, -grades[key]))
    for key in relevant[:SHOWN_RELEVANT]:
        picture = await _thumbnail(library, key)
        figures.append(_figure(picture, "Wanted", evaluation.objects[key].name, "wanted"))
    found = []
    for place, hit in enumerate(answer.first_hits, 1):
        verdict = "right" if grades.get(hit.id, 0) >= RELEVANT_GRADE else "wrong"
        picture = await _thumbnail(library, hit.segments[0].id)
        found.append(_figure(picture, f"{place}. {verdict}, {hit.score:.2f}", hit.name, verdict))
    first = f"first at rank {ranking.ranks[0]}" if len(ranking.ranks) else "none found"
    facts = f"Average precision {ranking.average_precision():.3f}; {len(relevant)} wanted, {first}."
    return _tag(
        "section",
        _tag("h3", f"{name} ({case.label})" if case.label else name),
        _tag("p", facts, class_="aside"),
        _tag("div", _tag("div", *figures, class_="asked"), *found, class_="strip scrolling"),
    )


def _figure(picture: Element, caption: str, name: str, kind: str) -> Element:
    text = _tag("figcaption", _tag("b", caption), name, title=name)
    return _tag("figure", picture, text, class_=kind)


async def _thumbnail(library: Library, key: str) -> Element:
    """Of an object or a segment, by its id."""
    whole, _, segment = key.partition("-")
    try:
        jpeg = await library.thumbnail(whole, int(segment) if segment else None)
    except NotFound:
        return _tag("div", "No picture", class_="blank")
    return _tag("img", src=_data_url("image/jpeg", jpeg), alt="")


def _embedded(query: Path | str) -> Element:
    """A small picture or sound as it is: the gateway has no means of reducing one."""
    if isinstance(query, str):
        return _tag("div", f"“{query}”", class_="blank")
    kind = mimetypes.guess_type(query)[0] or ""
    with suppress(OSError):
        if query.stat().st_size <= MAX_EMBEDDED_BYTES:
            if kind in BROWSER_PICTURES:
                return _tag("img", src=_data_url(kind, query.read_bytes()), alt="")
            if kind.startswith("audio/"):
                player = _tag("audio", src=_data_url(kind, query.read_bytes()), controls="")
                return _tag("div", player, class_="blank")
    return _tag("div", query.name, class_="blank")


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
