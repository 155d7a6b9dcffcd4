import re
import subprocess
import sys

from fastapi import FastAPI
from fastapi.testclient import TestClient

from app.dashboard import mount
from app.dashboard.assets import STATIC


def client():
    app = FastAPI()
    mount(app)
    return TestClient(app)


def test_the_page_may_run_only_its_own_scripts():
    response = client().get("/")
    policy = dict(rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; "))
    assert response.headers["content-type"].startswith("text/html")
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert policy["script-src"] == policy["connect-src"] == "'self'"


def test_the_chart_library_is_served_and_revalidated():
    first = client().get("/static/plotly.min.js")
    again = client().get("/static/plotly.min.js", headers={"If-None-Match": first.headers["etag"]})
    assert "plotly.js v" in first.text[:100]
    assert "javascript" in first.headers["content-type"]
    assert first.num_bytes_downloaded < len(first.content) / 2
    assert again.status_code == 304


def test_only_the_pages_own_files_are_served():
    plain = client().get("/static/lib/dom.js", headers={"Accept-Encoding": "identity"})
    assert plain.content == (STATIC / "lib/dom.js").read_bytes()
    assert plain.headers["content-type"].startswith("text/javascript")
    assert [client().get(f"/static/{name}").status_code for name in ("lib", "..%2Fserving.py")] == [404, 404]


def test_no_module_turns_a_string_into_markup():
    parsers = re.compile(
        r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|ContextualFragment"
    )
    modules = list(STATIC.rglob("*.js"))
    assert modules
    assert [module.name for module in modules if parsers.search(module.read_text(encoding="utf-8"))] == []


def test_the_report_does_not_import_the_web_framework():
    program = "import sys, app.dashboard.report; sys.exit(bool({'fastapi', 'plotly'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-P", "-c", program]).returncode == 0
