from collections import defaultdict
from pathlib import Path

import pytest

from suchlike.messages.duplicates import LOSSES
from suchlike.service import Source
from suchlike_model3d.finish import finish_of
from tests.duplicates.media import WRITERS
from tests.support import Product

NAMED_FLAWS = LOSSES | {"smaller", "filtered", "rescaled", "rounded"}


@pytest.mark.parametrize("media_type", WRITERS)
def test_groups_the_copies_and_nothing_else_with_the_best_first(tmp_path, media_type):
    (folder := tmp_path / "media").mkdir()
    WRITERS[media_type](folder)
    product = Product(tmp_path / "library", services=media_type, workers=1)
    product.run(
        "index", folder, "--category", "audiofingerprint" if media_type == "audio" else "copy"
    )
    found = product.json("duplicates")

    families = defaultdict(list)
    for path in sorted(folder.iterdir()):
        families[path.stem.split()[0]].append(path.name)
    listed = [sorted(each["name"] for each in group["objects"]) for group in found["groups"]]
    assert sorted(listed) == [names for names in families.values() if names[1:]]
    assert (found["pending"], found["unchecked"], found["missing"]) == (0, 0, [])
    for group in found["groups"]:
        kinds = {each["id"]: Path(each["name"]).stem.split()[1] for each in group["objects"]}
        assert kinds.pop(group["objects"][0]["id"]) == "original"
        for id, kind in kinds.items():
            assert kind in group["changes"][id] or kind not in NAMED_FLAWS


def test_a_texture_is_known_by_its_name_however_that_is_spaced(tmp_path):
    def finish(name):
        (path := tmp_path / "a.ply").write_text(f"ply\ncomment TextureFile {name}\nend_header\n")
        return finish_of(Source(path), "ply")

    assert finish("a skin.jpg") == finish("  a skin.jpg ") != finish("a coat.jpg")
