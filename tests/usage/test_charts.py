"""The Grafana dashboard and the Vega-Lite example in deploy/, against the demo."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import jsonata
import pytest
import vl_convert

DEPLOY = Path(__file__).parents[2] / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana" / "topics.json").read_text())
VARIABLES = {variable["name"]: variable for variable in DASHBOARD["templating"]["list"]}
QUERIES = {
    **{name: each["query"]["infinityQuery"] for name, each in VARIABLES.items() if each["type"] == "query"},
    **{annotation["name"]: annotation["target"] for annotation in DASHBOARD["annotations"]["list"]},
    **{panel["title"]: panel["targets"][0] for panel in DASHBOARD["panels"]},
}
# Infinity writes out a number that it is asked for as a string.
TYPES = {"string": str | int, "timestamp": str, "number": int | float}


def select(value, path):
    for step in path.split("."):
        value = value[int(step) if step.isdigit() else step]
    return value


def run(demo, query, values):
    """Make the request as Infinity does, and pick its columns."""

    def fill(text):
        return re.sub(r"\$\{(\w+)(:\w+)?\}", lambda found: str(values[found[1]]), text)

    parameters = [(each["key"], fill(each["value"])) for each in query["url_options"]["params"]]
    response = demo.client.get(fill(query["url"]), params=parameters)
    assert response.status_code == 200, response.text
    root = jsonata.Jsonata(query["root_selector"]).evaluate(response.json())
    return [
        {column["text"]: select(row, column["selector"]) for column in query["columns"]}
        for row in (root if isinstance(root, list) else [root])
    ]


@pytest.fixture(scope="module")
def values(demo):
    """What the variables hold when the dashboard opens on the demo."""
    start = datetime.fromisoformat(DASHBOARD["time"]["from"])
    values = {name: each["current"]["value"] for name, each in VARIABLES.items() if "current" in each}
    values |= {"__from": int(start.timestamp() * 1000), "__to": int(datetime.now(UTC).timestamp() * 1000)}
    assert "sotu" in [row["__value"] for row in run(demo, QUERIES["model"], values)]
    values["model"] = "sotu"
    return values | {"topic": run(demo, QUERIES["topic"], values)[0]["__value"]}


@pytest.mark.parametrize("name", QUERIES)
def test_each_grafana_query_gives_its_columns(demo, values, name):
    query = QUERIES[name]

    rows = run(demo, query, values)

    for column in query["columns"]:
        cells = [row[column["text"]] for row in rows if row[column["text"]] is not None]
        assert cells
        assert all(isinstance(cell, TYPES[column["type"]]) for cell in cells)
    if query["format"] == "timeseries":
        # Grafana turns rows into series only if they are in time order and no series repeats a time.
        keys = [(datetime.fromisoformat(row["time"]), row.get("topic")) for row in rows]
        assert [time for time, _ in keys] == sorted(time for time, _ in keys)
        assert len(set(keys)) == len(keys)


def test_every_variable_is_a_string():
    """Older Grafanas put the label in the place of any other value."""
    types = {
        column["type"] for name in VARIABLES.keys() & QUERIES.keys() for column in QUERIES[name]["columns"]
    }
    assert types == {"string"}


def test_the_link_to_all_dates_spells_the_first_as_grafana_reads_it(demo, values):
    """An address with 1790-01-08T00:00:00Z would mean 1,790 milliseconds after 1970."""
    [first] = run(demo, QUERIES["first"], values)

    assert first["__value"] == "17900108T000000"


def test_each_table_shows_its_columns_in_the_order_asked_for():
    """Infinity's backend parser sorts them by name, and only a transformation can undo that."""
    for panel in (each for each in DASHBOARD["panels"] if each["type"] == "table"):
        asked = [column["text"] for column in panel["targets"][0]["columns"]]
        shown = sorted(asked)
        for transformation in panel.get("transformations", []):
            shown.sort(key=transformation["options"]["indexByName"].get)
        assert shown == asked


@pytest.mark.parametrize("interval", VARIABLES["interval"]["query"].split(","))
def test_each_interval_of_the_picker_is_served(demo, values, interval):
    week = {"__from": -3_852_300_000_000, "__to": -3_851_700_000_000, "interval": interval}

    rows = run(demo, QUERIES["Themes across time"], values | week)

    drawn = [row for row in rows if row["share"] is not None]
    assert sum(row["share"] for row in drawn if row["time"] == drawn[0]["time"]) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("panel", ["Themes across time", "${topic:text}"])
def test_grafana_gets_no_share_where_there_are_no_documents(demo, values, panel):
    rows = run(demo, QUERIES[panel], values | {"interval": "year"})

    empty = {row["time"][:4] for row in rows if row["share"] is None}
    assert "1933" in empty
    assert not empty & {"1932", "1934"}


def vega_lite_drawing(demo, query=""):
    chart = (DEPLOY / "curves.vl.json").read_text().replace("http://127.0.0.1:8000", demo.url)
    chart = chart.replace("?top=6", f"?top=6{query}")
    return ElementTree.fromstring(vl_convert.vegalite_to_svg(chart, allowed_base_urls=[demo.url]))


def marks(drawing, kind):
    return [node.get("d") for node in drawing.iter() if node.get("aria-roledescription") == kind]


def test_vega_lite_breaks_at_a_missing_year_and_marks_a_lone_one(demo):
    drawing = vega_lite_drawing(demo, "&interval=year&from=1932&to=1936")

    assert [(line.count("M"), line.count("L")) for line in marks(drawing, "line mark")] == [(2, 2)] * 6
    assert len(marks(drawing, "point")) == 6


def test_the_vega_lite_example_draws_six_curves(demo):
    drawing = vega_lite_drawing(demo)

    lines = marks(drawing, "line mark")
    assert len(set(lines)) == 6
    assert all(line.count("L") > 20 and "NaN" not in line for line in lines)
    largest = demo.client.get("/v1/models/sotu/curves?top=1").json()["items"][0]["label"]
    assert largest in "".join(drawing.itertext())
