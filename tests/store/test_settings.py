import re
from pathlib import Path

import pytest

from app.settings import Settings, load_settings
from nptot_core.errors import InputError
from nptot_core.reading import Limits

OPERATIONS = Path(__file__).parents[2] / "docs" / "operations.md"


def test_every_setting_is_documented_and_no_other():
    documented = set(re.findall(r"^\| `NPTOT_(\w+)`", OPERATIONS.read_text(), re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}


def test_values_are_read_as_people_type_them(monkeypatch):
    monkeypatch.setenv("NPTOT_API_KEYS", " first , second,")
    monkeypatch.setenv("NPTOT_READ_KEYS", "")
    monkeypatch.setenv("NPTOT_MAX_UPLOAD_BYTES", "5 GiB")
    monkeypatch.setenv("NPTOT_LOG_LEVEL", "DEBUG")
    settings = load_settings(data_dir="~/topics", database_url=None)
    assert [key.get_secret_value() for key in settings.api_keys] == ["first", "second"]
    assert settings.read_keys == []
    assert settings.limits == Limits(max_upload_bytes=5 * 2**30)
    assert (settings.log_level, settings.data_dir) == ("debug", Path.home() / "topics")
    assert "first" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LEASE_SECONDS", "0"),
        ("LEASE_SECONDS", "nan"),
        ("MAX_UPLOAD_BYTES", "lots"),
        ("DATABASE_URL", "mysql://me:hunter2@db/nptot"),
        ("DATABASE_URL", "sqlite:///:memory:"),
        ("BROKER_URL", "amqp://me:hunter2@broker"),
        ("BROKER_URL", "rediss://me:hunter2@broker?ssl_cert_reqs=Required"),
    ],
)
def test_a_mistake_names_its_variable_but_not_its_value(monkeypatch, name, value):
    monkeypatch.setenv(f"NPTOT_{name}", value)
    with pytest.raises(InputError, match=f"^NPTOT_{name}: ") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


def test_a_worker_inherits_the_settings_but_no_key(monkeypatch, tmp_path):
    parent = Settings(data_dir=tmp_path, lease_seconds=2.5, max_upload_bytes="1MiB", api_keys="secret")
    for name, value in parent.as_environment().items():
        monkeypatch.setenv(name, value)
    assert Settings() == parent.model_copy(update={"api_keys": []})
