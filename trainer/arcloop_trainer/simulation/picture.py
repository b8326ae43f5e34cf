"""Drawing learning curves."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from arcloop_trainer.simulation.curves import Curves

_PANELS = {"f1": "Strict F1", "edits_per_document": "Edits per document"}
_COLOURS = {"random": "#777777", "uncertainty": "#0072b2", "disagreement": "#d55e00"}  # apart for the colour-blind too


def draw_curves(curves: Curves) -> Figure:
    """F1 and edits against the words annotated, with a line for each order."""
    figure = Figure(figsize=(11, 4.2), dpi=100, layout="constrained")
    for number, (measure, title) in enumerate(_PANELS.items(), 1):
        axes = figure.add_subplot(1, len(_PANELS), number, title=title, xlabel="Words annotated")
        for order, curve in curves.items():
            words, values = ([point[key] for point in curve] for key in ("words", measure))
            axes.plot(words, values, marker="o", color=_COLOURS[order], label=order)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(color="#dddddd")
        axes.legend()
    return figure


def write_pictures(curves: Curves, folder: Path) -> None:
    """Write curves.png and curves.svg. The same curves give the same bytes."""
    figure = draw_curves(curves)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "arcloop"}):
        figure.savefig(folder / "curves.png")
        figure.savefig(folder / "curves.svg", metadata={"Title": "Learning curves", "Date": None})
