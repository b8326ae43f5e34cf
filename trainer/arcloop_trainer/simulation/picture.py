"""Drawing learning curves. They are laid out once, as lines, dots and labels, and then written as SVG or as PNG."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from arcloop.axis import Axis
from arcloop_trainer.simulation.curves import Curves

_PANELS = {"f1": "Strict F1", "edits_per_document": "Edits per document"}
_PANEL_WIDTH, _HEIGHT = 550, 420
_WIDTH = _PANEL_WIDTH * len(_PANELS)
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 515, 45, 325  # of a panel's plot
_INK, _GRID = "#222222", "#dddddd"
_COLOURS = {"random": "#777777", "uncertainty": "#0072b2", "disagreement": "#d55e00"}  # apart for the colour-blind too
_RADIUS, _FONT_SIZE = 4, 14
_OVERSAMPLING = 3  # Pillow's lines are jagged, so the PNG is drawn larger and then shrunk


class _Line(NamedTuple):
    points: list[tuple[float, float]]
    colour: str
    width: int = 1


class _Dot(NamedTuple):
    x: float
    y: float
    colour: str


class _Label(NamedTuple):
    """Centred on its place."""

    x: float
    y: float
    text: str
    colour: str = _INK


_Shape = _Line | _Dot | _Label


def _panel(curves: Curves, measure: str, offset: int) -> Iterator[_Shape]:
    left, right = offset + _LEFT, offset + _RIGHT
    points = [point for curve in curves.values() for point in curve]
    across = Axis.covering(0, max(5, *(point["words"] for point in points)), n_steps=5)
    up = Axis.covering(min(point[measure] for point in points), max(point[measure] for point in points), n_steps=5)
    yield _Label((left + right) / 2, _TOP - 25, _PANELS[measure])
    yield _Label((left + right) / 2, _BOTTOM + 42, "Words annotated")
    for tick in up.ticks:
        y = up.place(tick, _BOTTOM, _TOP)
        yield from (_Line([(left, y), (right, y)], _GRID), _Label(left - 25, y, f"{tick:g}"))
    for tick in across.ticks:
        x = across.place(tick, left, right)
        yield from (_Line([(x, _TOP), (x, _BOTTOM)], _GRID), _Label(x, _BOTTOM + 17, f"{tick:,.0f}"))
    for order, curve in curves.items():
        places = [(across.place(p["words"], left, right), up.place(p[measure], _BOTTOM, _TOP)) for p in curve]
        yield _Line(places, _COLOURS[order], width=2)
        yield from (_Dot(x, y, _COLOURS[order]) for x, y in places)


def _shapes(curves: Curves) -> Iterator[_Shape]:
    for index, measure in enumerate(_PANELS):
        yield from _panel(curves, measure, offset=index * _PANEL_WIDTH)
    for index, order in enumerate(curves):  # the legend
        x, y = _WIDTH / 2 + 150 * (index - (len(curves) - 1) / 2), _HEIGHT - 25
        yield from (
            _Label(x, y, order, _COLOURS[order]),
            _Line([(x - 45, y + 13), (x + 45, y + 13)], _COLOURS[order], 2),
        )


def _as_svg(shape: _Shape) -> str:
    match shape:
        case _Line(points, colour, width):
            path = " ".join(f"{x},{y}" for x, y in points)
            return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'
        case _Dot(x, y, colour):
            return f'<circle cx="{x}" cy="{y}" r="{_RADIUS}" fill="{colour}"/>'
        case _Label(x, y, text, colour):
            return f'<text x="{x}" y="{y}" dy=".35em" fill="{colour}">{escape(text)}</text>'


def write_svg(curves: Curves, path: Path) -> None:
    """F1 and edits against the words annotated, with a line for each order."""
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}" '
        f'font-family="sans-serif" font-size="{_FONT_SIZE}" text-anchor="middle">'
        '<title>Learning curves</title><rect width="100%" height="100%" fill="white"/>'
    )
    path.write_text("\n".join([head, *map(_as_svg, _shapes(curves)), "</svg>\n"]), "utf-8")


def write_png(curves: Curves, path: Path) -> None:
    """The same picture as `write_svg`."""
    scale = _OVERSAMPLING
    image = Image.new("RGB", (scale * _WIDTH, scale * _HEIGHT), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(scale * _FONT_SIZE)
    for shape in _shapes(curves):
        match shape:
            case _Line(points, colour, width):
                draw.line([(scale * x, scale * y) for x, y in points], colour, scale * width)
            case _Dot(x, y, colour):
                draw.circle((scale * x, scale * y), scale * _RADIUS, colour)
            case _Label(x, y, text, colour):
                draw.text((scale * x, scale * y), text, colour, font, anchor="mm")
    image.reduce(scale).save(path)
