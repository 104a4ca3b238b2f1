import pytest

from suchlike.errors import BadRequest
from suchlike_gateway.tables import decoded
from suchlike_gateway.tables.metadata import read
from suchlike_gateway.tables.values import typed


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5", "n/a"], [1234, 2.5, "n/a"]),
        (["1.234.567", "1 000"], [1234567, 1000]),
        (["007", "012", "12"], ["007", "012", "12"]),
        (["12.10", "-3"], ["12.10", -3]),
        (["01/02/2020", "13/02/2020 9:05"], ["2020-02-01", "2020-02-13T09:05:00"]),
        (["01/02/2020", "02/13/2020"], ["2020-01-02", "2020-02-13"]),
        (
            ["6/30/1998 2:15 PM", "2021:12:25 10:00:00+01:00"],
            ["1998-06-30T14:15:00", "2021-12-25T10:00:00"],
        ),
        (["1.2.2020", ""], ["2020-02-01"]),
        (["about 1920", "30 June 1921", "Jul 4, 1922"], ["about 1920", "1921-06-30", "1922-07-04"]),
    ],
)
def test_a_column_settles_how_it_is_written(cells, values):
    assert list(typed("field", dict(enumerate(cells)), ";").values()) == values


@pytest.mark.parametrize("cell", ["1,234", "01/02/2020"])
def test_an_ambiguous_column_is_refused(cell):
    with pytest.raises(BadRequest, match=f"Line 7 has the price '{cell}'"):
        typed("price", {7: cell}, ";")


@pytest.mark.parametrize(
    "content",
    [
        'file,tags,Shelf mark\nÉté.jpg,"a, b",7\n'.encode(),
        "sep=;\r\n\r\nFile;Tags;Shelf Mark;\r\n;;;\r\nÉté.jpg;a, b;7;\r\n".encode("utf-8-sig"),
        'file,tags,"Shelf\nmark"\nÉté.jpg,a|b,7\n'.encode(),
        "FILE\ttags\tshelf_mark\nÉté.jpg\ta; b\t 7\n".encode("utf-16"),
        "file\ttags\tshelf mark\nÉté.jpg\ta; b\t7\n".encode("utf-16-le"),
    ],
)
def test_tables_read_alike_however_they_were_saved(content):
    (entry,) = read(decoded(content))
    tags = [tag.strip() for tag in entry.change.add_tags]
    assert (entry.key, tags, entry.change.metadata) == ("Été.jpg", ["a", "b"], {"shelf_mark": 7})


@pytest.mark.parametrize(
    ("encoding", "tag"),
    [("windows-1252", "été"), ("windows-1251", "лето"), ("macintosh", "été"), ("shift_jis", "夏")],
)
def test_another_encoding_is_named_and_never_guessed(encoding, tag):
    content = f"file,tags\ra.jpg,{tag}\r".encode(encoding)
    assert read(decoded(content, encoding))[0].change.add_tags == [tag]
    with pytest.raises(BadRequest, match=r"Line 2 is not UTF-8 text.*--encoding"):
        decoded(content)


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("utf-8", "Line 2 is not utf-8"), ("klingon", "is unknown"), ("zlib", "is unknown")],
)
def test_a_named_encoding_that_does_not_fit_is_refused(encoding, cause):
    with pytest.raises(BadRequest, match=cause):
        decoded("file,tags\na.jpg,été\n".encode("cp1252"), encoding)


def test_commas_between_cells_settle_the_decimal_point():
    (entry,) = read('file,lat,rating,Duration\na.jpg,48.137,"4,5",4:00\n')
    assert entry.change.metadata == {"lat": 48.137, "rating": 4.5, "my_duration": "4:00"}
