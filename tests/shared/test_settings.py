import pytest

from suchlike.errors import BadRequest
from suchlike.settings import Settings


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("SUCHLIKE_CONFIG", str(tmp_path / "config.toml"))
    return tmp_path / "config.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_variables_override_the_file_and_reach_children(config, monkeypatch, encoding):
    config.write_text(
        'workers = 3\ntoken = "a"\n[weights]\nimage.edge = 2\n"text.x" = 0\n', encoding
    )
    monkeypatch.setenv("SUCHLIKE_TOKEN", "b")
    monkeypatch.setenv("SUCHLIKE_SERVICE_URLS", "image=http://a:1, audio=http://b:2")
    monkeypatch.setenv("SUCHLIKE_LOG_LEVEL", "INFO")
    settings = Settings.load(library="elsewhere")
    assert (settings.workers, settings.token, settings.log_level) == (3, "b", "info")
    assert settings.weights == {"image.edge": 2, "text.x": 0}
    assert settings.service_urls == {"image": "http://a:1", "audio": "http://b:2"}
    config.write_text("serverless = true")
    for name, value in settings.environment().items():
        monkeypatch.setenv(name, value)
    assert Settings.load() == settings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wrokers = 2", "wrokers"),
        ("workers = 0", "workers"),
        ("a b", "line 1"),
        ("log_level = 'loud'", "debug, info"),
    ],
)
def test_a_wrong_setting_is_named(config, text, cause):
    config.write_text(text)
    with pytest.raises(BadRequest, match=cause):
        Settings.load()
