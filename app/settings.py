"""The service's settings. Each is read from the environment variable NPTOT_<NAME>."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

from pydantic import ByteSize, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from nptot_core.errors import InputError
from nptot_core.reading import Limits

PREFIX = "NPTOT_"
Size = Annotated[ByteSize, Field(gt=0)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Words = Annotated[list[str], NoDecode]
Keys = Annotated[list[SecretStr], NoDecode]
_READING = Limits()
_CERTIFICATE_CHECKS = ("required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE")


class Settings(BaseSettings):
    """docs/operations.md describes each setting."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("nptot-data")
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    database_connections: Count = 10
    encoder: str | None = None

    api_keys: Keys = []
    read_keys: Keys = []
    cors_origins: Words = []
    allowed_hosts: Words = []

    lease_seconds: Seconds = 30.0
    checkpoint_seconds: Seconds = 5.0
    max_crashes: Count = 5
    orphan_seconds: Seconds = 3600.0
    retention_seconds: Seconds = 7 * 86400.0
    worker_memory_bytes: Size | None = None
    worker_threads: Count | None = None
    worker_health_file: Path | None = None

    max_queued_jobs: Count = 1000
    max_upload_bytes: Size = ByteSize(_READING.max_upload_bytes)
    max_expanded_bytes: Size = ByteSize(_READING.max_expanded_bytes)
    max_workbook_bytes: Size = ByteSize(_READING.max_workbook_bytes)
    max_document_bytes: Size = ByteSize(_READING.max_document_bytes)
    max_json_depth: int = Field(default=_READING.max_json_depth, ge=1, le=200)
    max_columns: Count = _READING.max_columns
    max_vocabulary: Count = _READING.max_vocabulary
    max_request_bytes: Size = ByteSize(32 * 2**20)
    model_cache_bytes: Size = ByteSize(2**30)

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] = "json"

    @field_validator("api_keys", "read_keys", "cors_origins", "allowed_hosts", mode="before")
    @classmethod
    def _split_commas(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [part.strip() for part in value.split(",") if part.strip()]
        return value

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("database_url")
    @classmethod
    def _supported_database(cls, url: str | None) -> str | None:
        if url is None:
            return None
        scheme, _, rest = url.partition("://")
        if scheme in ("postgres", "postgresql", "postgresql+psycopg") and rest:
            return f"postgresql+psycopg://{rest}"
        if scheme == "sqlite" and rest.strip("/") not in ("", ":memory:"):
            return url
        raise ValueError("give postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///PATH")

    @field_validator("broker_url")
    @classmethod
    def _supported_broker(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if not url.startswith(("redis://", "rediss://")):
            raise ValueError("give redis://[:PASSWORD@]HOST:PORT/NUMBER, or rediss:// for TLS")
        address, _, query = url.partition("?")
        # kombu checks no certificate when this option is missing or misspelt.
        checking = dict(parse_qsl(query)).get("ssl_cert_reqs")
        if checking is None and url.startswith("rediss://"):
            return f"{address}?{query}{'&' if query else ''}ssl_cert_reqs=required"
        if checking not in (None, *_CERTIFICATE_CHECKS):
            raise ValueError("ssl_cert_reqs must be required, optional or none")
        return url

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})

    def as_environment(self) -> dict[str, str]:
        """The variables that give a worker these settings. It has no need of the keys."""
        values = self.model_dump(
            mode="json", exclude={"api_keys", "read_keys", "cors_origins", "allowed_hosts"}
        )
        blank = dict.fromkeys(type(self).model_fields)
        return {
            PREFIX + name.upper(): "" if value is None else str(value)
            for name, value in (blank | values).items()
        }


def load_settings(**overrides: Any) -> Settings:
    """Read the environment, with the overrides that are not None. Mistakes are reported in one line."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        mistakes = (
            f"{PREFIX}{str(mistake['loc'][0]).upper()}: {mistake['msg'].removeprefix('Value error, ')}"
            for mistake in error.errors()
        )
        raise InputError("; ".join(mistakes)) from None
