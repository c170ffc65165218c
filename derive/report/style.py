"""The look of every figure. No pyplot and no rc change, since several visitors draw at once.

Margins are fixed, because a layout pass costs as much as the drawing. Labels never use mathtext:
its parser is slow, shared between threads, and would read a user's `$` as mathematics.
"""

import io
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator, ScalarFormatter
from mpl_toolkits.mplot3d import Axes3D

from derive.fitting.judging.rounding import powers_of_ten
from derive.messages import format_number

RESIDUAL_GREEN = "#21a453"
# A small figure with large type, so that it reads both on a phone and on a projector.
SIZE = (4.8, 3.5)
FONT_SIZE = 11
DPI = 200
MARGINS = (0.98, 0.56, 0.2, 0.36)  # inches: left, bottom, right, top
LONGEST_LABEL = 40
LEGEND_WIDTH = 56  # characters
WIDE_FONTS = (
    *("Noto Sans CJK JP", "Droid Sans Fallback", "Arial Unicode MS"),
    *("Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)


@dataclass(frozen=True)
class Theme:
    background: str
    text: str
    grid: str
    points: str
    curve: str
    accent: str
    series: tuple[str, ...]  # never green, which belongs to the residuals


LIGHT = Theme(
    *("#ffffff", "#31333f", "#e4e6eb", "#3d4657", "#1f6fd6", "#d9480f"),
    series=("#1f6fd6", "#d9480f", "#8f3fc9", "#a87900", "#d6336c", "#0c8599", "#7a5c3e", "#6b7280"),
)
DARK = Theme(
    *("#171614", "#eceae6", "#33312d", "#d6d3cd", "#5ca8ff", "#ff8f4d"),
    series=("#5ca8ff", "#ff8f4d", "#c792f5", "#f2c744", "#ff7aa8", "#3bc9db", "#c9a784", "#9ca3af"),
)


def theme(dark: bool) -> Theme:
    return DARK if dark else LIGHT


def theme_of(ax: Axes) -> Theme:
    """The colours that show on these axes, which may be the caller's own."""
    return theme(sum(to_rgb(ax.get_facecolor())) < 1.5)


class _Displayed(Axes):
    """Axes that show their figure when they end a Jupyter cell."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return to_bytes(self, "png"), {"width": 560}


class _Displayed3D(Axes3D):  # type: ignore[misc]
    _repr_png_ = _Displayed._repr_png_


def new_figure(dark: bool = False, size: tuple[float, float] = SIZE) -> Figure:
    return Figure(figsize=size, dpi=DPI, facecolor=theme(dark).background)


def new_axes(dark: bool = False, size: tuple[float, float] = SIZE) -> Axes:
    """Themed axes alone in a new figure, with room for labels and a legend above."""
    (width, height), (left, bottom, right, top) = size, MARGINS
    inner = width - left - right, height - bottom - top
    box = left / width, bottom / height, inner[0] / width, inner[1] / height
    ax = new_figure(dark, size).add_axes(box, axes_class=_Displayed)
    ax.xaxis.set_label_coords(0.5, -0.31 / inner[1])
    ax.yaxis.set_label_coords(-0.76 / inner[0], 0.5)
    paint(ax, dark)
    return ax


def new_axes_3d(dark: bool = False, size: tuple[float, float] = (4.8, 4.0)) -> Any:
    colours = theme(dark)
    ax: Any = new_figure(dark, size).add_axes(
        (0.11, 0.04, 0.78, 0.96), axes_class=_Displayed3D, facecolor=colours.background
    )
    ax.tick_params(colors=colours.text, labelsize=FONT_SIZE - 2)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color((*to_rgb(colours.grid), 0.35))
        axis.line.set_color(colours.text)
    ax.grid(False)
    return ax


def paint(ax: Axes, dark: bool = False) -> None:
    """Give flat axes the theme's colours, a faint grid and two spines."""
    colours = theme(dark)
    ax.set_facecolor(colours.background)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(colours.text)
    ax.tick_params(colors=colours.text, labelsize=FONT_SIZE - 1, length=0, pad=5)
    ax.grid(color=colours.grid, linewidth=0.8)
    ax.set_axisbelow(True)
    ax.set_title("", y=1)  # a placed title spares matplotlib measuring every tick label


def text_style(ax: Axes, size: float = FONT_SIZE) -> dict[str, Any]:
    """Keywords for any text: themed, in any script, and never read as mathematics."""
    return {
        "color": theme_of(ax).text,
        "fontsize": size,
        "fontfamily": _families(),
        "parse_math": False,
        "usetex": False,
    }


def shorten(text: str, limit: int = LONGEST_LABEL) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def label(ax: Any, x: str, y: str, z: str | None = None, *, lang: str = "en") -> None:
    """Name the axes, and write their numbers in the language. Call it after setting the scales."""
    for axis, name in ((ax.xaxis, x), (ax.yaxis, y)):
        axis.set_label_text(shorten(name, LONGEST_LABEL if z is None else 24), **text_style(ax))
        localise(axis, lang, ticks=5 if z is None else 4)
    if z is not None:
        # Beside its axis, which changes sides with the view, the name would lie on long numbers.
        ax.text2D(
            0.5, 0.95, f"↑ {shorten(z)}", transform=ax.transAxes, ha="center", **text_style(ax)
        )
        localise(ax.zaxis, lang, ticks=4)
        ax.zaxis.set_tick_params(pad=6)


def localise(axis: Axis, lang: str = "en", ticks: int = 5) -> None:
    """Few ticks, with short labels. Each tick is costly to make and to draw."""
    axis.set_minor_locator(NullLocator())
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        subs = (1,) if high > 100 * low else (1, 2, 5)
        axis.set_major_locator(LogLocator(subs=subs, numticks=ticks + 1))
        axis.set_major_formatter(_LogTicks(lang))
    else:
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], min_n_ticks=3))
        axis.set_major_formatter(_Ticks(lang))


def legend(ax: Axes, *, above: bool = True, **options: Any) -> None:
    """A legend in one row above the plot if it fits there, or else inside it."""
    names = ax.get_legend_handles_labels()[1]
    above = above and sum(len(name) + 5 for name in names) <= LEGEND_WIDTH
    place: dict[str, Any] = {"loc": "upper left", "ncols": 1 + len(names) // 4}
    if above:
        place = {"loc": "lower right", "bbox_to_anchor": (1.03, 1), "ncols": len(names)}
    tight = {"handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 0.9, "borderaxespad": 0.1}
    colours = theme_of(ax)
    frame = {"frameon": not above, "facecolor": colours.background, "edgecolor": colours.grid}
    key = ax.legend(**(tight | frame | place | {"fontsize": FONT_SIZE - 1} | options))
    for text in key.get_texts():
        text.set(**text_style(ax, FONT_SIZE - 1))


def to_bytes(drawing: Axes | Figure, kind: str = "png") -> bytes:
    """The figure as a "png" or "svg" file."""
    figure, file = drawing.get_figure(root=True), io.BytesIO()
    assert figure is not None
    quick: dict[str, Any] = {"pil_kwargs": {"compress_level": 1}} if kind == "png" else {}
    figure.savefig(file, format=kind, dpi="figure", **quick)
    return file.getvalue()


class _Ticks(ScalarFormatter):
    def __init__(self, lang: str) -> None:
        super().__init__(useMathText=False, useLocale=False, usetex=False)
        self.set_powerlimits((-4, 6))
        self.lang = lang

    def __call__(self, x: float, pos: int | None = None) -> str:
        text = super().__call__(x, pos).replace("−", "-")
        if not text:
            return text
        grouping = "," if abs(float(text)) >= 10_000 else ""  # a year takes no separator
        spec = f"{grouping}.{len(text.partition('.')[2])}f"
        return format_number(float(text), self.lang, spec).replace("-", "−")

    def get_offset(self) -> str:
        text = re.sub(r"^1×", "×", powers_of_ten(super().get_offset()))
        return text.replace(".", format_number(0.5, self.lang)[1])


class _LogTicks(Formatter):
    def __init__(self, lang: str) -> None:
        self.lang = lang

    def __call__(self, x: float, pos: int | None = None) -> str:
        spec = ".0e" if not 1e-3 <= x < 1e6 else ",g" if x >= 10_000 else "g"
        return powers_of_ten(format_number(float(x), self.lang, spec)).removeprefix("1×")


@cache
def _families() -> list[str]:
    """matplotlib's own font, then those installed that cover more scripts."""
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in WIDE_FONTS if name in installed)]
