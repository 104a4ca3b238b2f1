"""The Markdown page: tables, and sections that each begin with `<!-- SUITE[.PART] -->`."""

import re
from numbers import Integral, Real

MARK = re.compile(r"^<!-- (\w+(?:\.\w+)?) -->\n", re.MULTILINE)


def cell(value):
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        decimals = 3 if abs(value) <= 1 else 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0
        return f"{value:,.{decimals}f}"
    return "" if value is None else str(value).replace("|", "\\|")


def table(rows):
    """Rows are dicts from heading to value, and may leave columns out."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [headings, ["---"] * len(headings), *(map(row.get, headings) for row in rows)]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def update(path, changed):
    """Replaces sections where they stand. A new one goes after the others of its suite."""
    opening, *rest = MARK.split(path.read_text("utf-8") if path.exists() else "")
    sections = dict(zip(rest[::2], rest[1::2], strict=True)) | changed
    suites = list(dict.fromkeys(key.partition(".")[0] for key in sections))
    keys = sorted(sections, key=lambda key: suites.index(key.partition(".")[0]))
    blocks = [opening.strip(), *(f"<!-- {key} -->\n{sections[key].strip()}" for key in keys)]
    path.write_text("\n\n".join(filter(None, blocks)) + "\n", "utf-8")
