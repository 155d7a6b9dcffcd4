import json
import logging

from app import logs


def record(message, **extra):
    return logging.makeLogRecord({"name": "nptot", "levelname": "INFO", "msg": message, **extra})


def test_a_line_carries_the_ids_bound_around_it():
    with logs.bound(request_id="r1"), logs.bound(job_id="j1", model_id=None):
        line = json.loads(logs.JsonFormatter().format(record("done", seconds=2)))
    assert line.pop("time").endswith("Z")
    ids = {"request_id": "r1", "job_id": "j1"}
    assert line == {"level": "info", "logger": "nptot", "message": "done", "seconds": 2, **ids}
    assert not logs.current()


def test_users_text_stays_on_one_line():
    awkward = record("a\nb\x1b[2J\ud800", path="c\r\nd\ud800")
    for formatter in (logs.JsonFormatter(), logs.TextFormatter()):
        assert formatter.format(awkward).isprintable()
