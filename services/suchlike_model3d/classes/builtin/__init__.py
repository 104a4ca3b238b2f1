"""The built-in classes, one generator a file. `make_classes` turns them into what ships."""

from pathlib import Path

SOURCES = {path.stem: path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
