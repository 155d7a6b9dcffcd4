"""Curves drawn with matplotlib, for a model in memory or one on a server."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from nptot_core.errors import InputError
from nptot_core.table import Row, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DEFAULT_TOP = 9
_COLUMNS = 3
_LABEL_LENGTH = 40
# matplotlib's own font lacks these scripts, and it falls back only to fonts that it is told of.
_FALLBACK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei"),
    *("Noto Sans Devanagari", "Noto Sans Thai", "Nirmala UI", "Arial Unicode MS"),
)


class HasCurves(Protocol):
    @property
    def curves(self) -> Callable[..., Table]: ...


def plot(
    model: HasCurves,
    topic_ids: int | Sequence[int] | None = None,
    *,
    top: int | None = None,
    stacked: bool = False,
    ax: "Axes | None" = None,
    **query: Any,
) -> "Figure":
    """Draw a panel for each topic: its share, its interval and the observed points.

    With `ax`, the topics share that one panel. `stacked` piles the shares up instead.
    `query` is passed to `curves`: start, end, interval, where, group_by and so on.
    """
    try:
        from matplotlib import pyplot
    except ImportError:
        raise ImportError("plot needs matplotlib: pip install matplotlib") from None

    if stacked and query.get("group_by"):
        raise InputError("groups cannot be stacked, since each sums to 1: choose one group with `where`")
    chosen = None if topic_ids is None else np.atleast_1d(topic_ids).tolist()
    if top is None and not chosen:
        top = DEFAULT_TOP
    topics = _by_topic(model.curves(topic_ids=chosen, top=top, **query), with_other=stacked)
    if not topics:
        raise InputError("there is nothing to draw: no period lies in that range")

    _warn_of_missing_font(
        {row.get("group") or "" for row in topics[0]} | {rows[0]["label"] for rows in topics}
    )
    if ax is None and not stacked:
        columns = min(len(topics), _COLUMNS)
        rows = -(-len(topics) // columns)
        size = (max(4.0 * columns, 8.0), max(2.3 * rows, 3.5))
        figure = pyplot.figure(figsize=size, layout="constrained")
        for place, topic in enumerate(topics):
            first = figure.axes[0] if place else None
            _draw_panel(figure.add_subplot(rows, columns, place + 1, sharex=first), topic)
        figure.supylabel("Share of words", fontsize="medium")
        return figure

    if ax is None:
        ax = pyplot.figure(figsize=(11, 4.5), layout="constrained").add_subplot()
    (_draw_stack if stacked else _draw_together)(ax, topics)
    ax.set_ylabel("Share of words")
    root = ax.get_figure(root=True)
    assert root is not None
    return root


def _by_topic(curves: Table, with_other: bool) -> list[list[Row]]:
    """Each topic's rows, the largest topic first and "other" last."""
    topics: dict[int | None, list[Row]] = defaultdict(list)
    for row in curves:
        topics[row["topic_id"]].append(row)
    other = topics.pop(None, None)
    ranked = sorted(topics.values(), key=lambda rows: -np.nansum(_values(rows, "share")))
    return [*ranked, other] if other and with_other else ranked


def _by_group(rows: list[Row]) -> dict[str | None, list[Row]]:
    groups: dict[str | None, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.get("group")].append(row)
    # A group with no document in the range has only its prior to show.
    return {name: rows for name, rows in groups.items() if any(row["n_documents"] for row in rows)} or groups


def _values(rows: list[Row], column: str) -> Any:
    return np.array([row[column] for row in rows], dtype=float)


def _edges(rows: list[Row]) -> Any:
    edges = np.array([[row["time"], row["time_end"]] for row in rows])
    if edges.dtype.kind == "U":
        edges = np.char.rstrip(edges, "Z").astype("datetime64[s]")
    return edges


def _middles(rows: list[Row]) -> Any:
    edges = _edges(rows)
    return edges[:, 0] + (edges[:, 1] - edges[:, 0]) / 2


def _with_data(rows: list[Row], column: str) -> Any:
    """NaN, which is not drawn, for a period without documents: an outlet has no share before it joins."""
    return np.where([row["support"] == "data" for row in rows], _values(rows, column), np.nan)


def _draw_curve(ax: "Axes", rows: list[Row], with_points: bool) -> Any:
    times, shares = _middles(rows), _with_data(rows, "share")
    lower, upper, drawn = _with_data(rows, "lower"), _with_data(rows, "upper"), np.isfinite(shares)
    # A period between two empty ones makes no line or band, and so gets a marker and a bar.
    alone = drawn & ~np.append(drawn[1:], False) & ~np.append(False, drawn[:-1])
    (line,) = ax.plot(times, shares, linewidth=1.6, marker="o", markersize=3, markevery=alone.tolist())
    colour = line.get_color()
    ax.fill_between(times, lower, upper, color=colour, alpha=0.2, lw=0)
    if alone.any():
        ax.vlines(times[alone], lower[alone], upper[alone], color=colour, alpha=0.3)
    if with_points:
        ax.scatter(times, _values(rows, "observed"), s=6, color="0.35", alpha=0.5, linewidths=0)
    return line


def _draw_panel(ax: "Axes", topic: list[Row]) -> None:
    groups = _by_group(topic)
    lines = [_draw_curve(ax, rows, with_points=len(groups) == 1) for rows in groups.values()]
    ax.set_title(_short(topic[0]["label"]), loc="left", fontsize="medium", **_literal_text())
    if list(groups) != [None] and len(ax.figure.axes) == 1:
        _legend(ax, lines, [group or "(blank)" for group in groups], loc="best")
    _finish(ax, topic)


def _draw_together(ax: "Axes", topics: list[list[Row]]) -> None:
    lines, names = [], []
    for topic in topics:
        for group, rows in _by_group(topic).items():
            lines.append(_draw_curve(ax, rows, with_points=len(topics) == 1 and group is None))
            names.append(rows[0]["label"] if group is None else f"{group}: {rows[0]['label']}")
    _legend(ax, lines, names, loc="best")
    _finish(ax, topics[0])


def _draw_stack(ax: "Axes", topics: list[list[Row]]) -> None:
    from matplotlib import color_sequences

    shades = color_sequences["tab20"]
    # Each period is drawn as wide as it is, so that one between two empty ones still shows.
    shares = [_with_data(rows, "share").repeat(2) for rows in topics]
    layers = ax.stackplot(
        _edges(topics[0]).ravel(), shares, colors=[*shades[::2], *shades[1::2]], linewidth=0
    )
    if topics[-1][0]["topic_id"] is None:
        layers[-1].set_facecolor("0.9")
    names = [rows[0]["label"] for rows in topics]
    _legend(ax, layers[::-1], names[::-1], loc="center left", bbox_to_anchor=(1, 0.5))
    ax.margins(y=0)
    _finish(ax, topics[0])


def _legend(ax: "Axes", artists: Sequence[Any], names: list[str], **placement: Any) -> None:
    # Names are set afterwards, since matplotlib drops an entry whose name starts with an underscore.
    legend = ax.legend(artists, ["entry"] * len(names), frameon=False, fontsize="small", **placement)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=_short(name), **_literal_text())


def _finish(ax: "Axes", rows: list[Row]) -> None:
    from matplotlib import dates

    if isinstance(rows[0]["time"], str):
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    ax.margins(x=0)
    ax.set_ylim(bottom=0)
    ax.spines[["top", "right"]].set_visible(False)


def _short(label: str) -> str:
    return label if len(label) <= _LABEL_LENGTH else f"{label[: _LABEL_LENGTH - 1]}…"


def _literal_text() -> dict[str, Any]:
    """Text properties under which `$5 and $6` is not a formula, and every script has a font."""
    from matplotlib import font_manager, rcParams

    installed = {font.name for font in font_manager.fontManager.ttflist}
    families = [*rcParams["font.family"], *(name for name in _FALLBACK_FONTS if name in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def _warn_of_missing_font(names: set[str]) -> None:
    """matplotlib's own warning comes once for each character, and does not say what to install."""
    from matplotlib import font_manager

    missing = {ord(character) for name in names for character in name if character.isalpha()}
    for family in _literal_text()["fontfamily"]:
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        missing = {code for code in missing if not font.get_char_index(code)}
    if missing:
        warnings.warn(
            f"no installed font has {chr(min(missing))!r}, so it shows as a box: install Noto Sans CJK for "
            "Chinese, Japanese and Korean (fonts-noto-cjk on Debian), or the Noto Sans of another script, "
            "then delete the fontlist file in matplotlib.get_cachedir()",
            stacklevel=4,
        )
