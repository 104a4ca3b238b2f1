import pytest

from suchlike.errors import BadRequest, TooLarge
from suchlike_gateway.evaluation import truth
from suchlike_gateway.evaluation.truth import Labels, Question

PAIRS = (
    "query,relevant,grade,type\n"
    "q/café.jpg,photos/a b.jpg,3,\n"
    '"a dog, running",/elsewhere/c.jpg,,text\n'
    "q/café.jpg,b.jpg,1,\n"
)
AS_SPREADSHEETS_SAVE_IT = (
    "sep=;\r\nHoliday photos;;;;\r\n;;;;\r\n"
    'Notes;"Type"; Query ;RELEVANT;Grade\r\n'
    '"two\nlines";;q\\café.jpg;photos\\a b.jpg;3,0\r\n'
    ";;;;\r\n"
    ";Text;a\N{NO-BREAK SPACE}dog, running;/elsewhere/c.jpg\r\n"
    ";;./q/café.jpg ; b.jpg;1,00;\r\n"
)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "truth").write_bytes(text.encode(encoding))
        return truth.read_truth(tmp_path / "truth")

    return read


def test_pairs_are_grouped_by_query_with_paths_relative_to_the_file(read, tmp_path):
    assert read(PAIRS) == [
        Question(
            tmp_path / "q/café.jpg",
            "file",
            grades={tmp_path / "photos/a b.jpg": 3, tmp_path / "b.jpg": 1},
        ),
        Question("a dog, running", "text", grades={tmp_path / "/elsewhere/c.jpg": 3}),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_a_spreadsheets_file_reads_like_a_clean_one(read, encoding, delimiter):
    assert read(AS_SPREADSHEETS_SAVE_IT.replace(";", delimiter), encoding) == read(PAIRS)


def test_a_file_graded_only_zero_and_one_means_no_and_yes(read):
    (question,) = read("query,relevant,grade\nq,a,1\nq,b,0\n")
    assert list(question.grades.values()) == [3, 0]


def test_labels(read, tmp_path):
    assert read("file,label,fold\na,café,1\nb,cafe\u0301,2\nc,,3\n") == Labels(
        {tmp_path / "a": "café", tmp_path / "b": "café", tmp_path / "c": ""}
    )


def test_a_princeton_classification_gives_each_model_its_leaf_class(read):
    text = (
        "PSB 1\r\n3 3\r\n\r\nthing 0 0\r\n\r\nball thing 2\r\n1\r\n20\r\n\r\nbox thing 1\r\n3\r\n"
    )
    assert read(text).classes == {1: "ball", 20: "ball", 3: "box"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("a.jpg,b.jpg\n", "needs a header"),
        ("PK\x03\x04\0\0", "Save the table as CSV"),
        ("file,label\n", "no rows"),
        ("file,label,Label\na,b,c\n", "two columns named label"),
        ("file,label\na,x\na,y\n", "Line 3 gives a a second label"),
        ("file,label\n,x\n", "Line 2 has no file"),
        ("file,label\na\0,x\n", "Line 2 has a NUL"),
        ("file,label\na,b.jpg,x\n", "Line 2 has more cells"),
        ('file,label\na,"x\nb,y\n', "Line 3 is not CSV"),
        ("query,relevant\nq,a\n,b\n", "Line 3 has no query"),
        ("query,relevant,grade\nq,a,4\n", "Line 2 has the grade '4'"),
        ("query,relevant,grade\nq,a,2.5\n", "Line 2 has the grade '2.5'"),
        ("query,relevant,grade\nq,a,3\nq,a,2\n", "Line 3 gives a a second"),
        ("query,relevant,type\nq,a,smell\n", "Line 2 has the type 'smell'"),
        ("PSB 1\n1 3\nball 0 3\n1\n2\n", "announces 3 models, but lists 2"),
        ("PSB 1\n2 3\nball 0 2\n1\nbox 0 1\n3\n", "a class lacks"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(BadRequest, match=cause):
        read(text)


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "film.mkv").open("wb") as file:
        file.truncate(truth.MAX_TABLE_BYTES + 1)
    with pytest.raises(TooLarge):
        truth.read_truth(tmp_path / "film.mkv")
