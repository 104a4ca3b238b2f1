from tests.benchmarks import page


def test_only_the_sections_that_ran_are_replaced(tmp_path):
    file = tmp_path / "page.md"
    file.write_text("# Figures\n")
    page.update(file, {"image": "## Images", "image.copies": "old", "image.text": "kept"})
    page.update(file, {"audio": "## Audio", "audio.hum": "other"})
    page.update(file, {"image": "## Images", "image.copies": "new", "image.speed": "added"})
    paragraphs = [block.splitlines()[-1] for block in file.read_text().split("\n\n")]
    assert paragraphs == ["# Figures", "## Images", "new", "kept", "added", "## Audio", "other"]


def test_a_table_has_the_columns_of_all_its_rows():
    assert page.table([{"Work": "a|b", "MAP": 0.91234}, {"Work": "peer", "Files": 1200}]) == (
        "| Work | MAP | Files |\n| --- | --- | --- |\n| a\\|b | 0.912 |  |\n| peer |  | 1,200 |"
    )
