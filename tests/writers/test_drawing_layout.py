import datetime
import os
import random
from itertools import combinations, pairwise

import numpy as np
import pytest
from matplotlib import dates
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ft2font import FT2Font, LoadFlags
from scipy.optimize import minimize

from reportgen.report.chart import Axis, Chart, Intervals, Key, Line, Mark, Panel, Style
from reportgen.writers.drawing import editable_figure
from reportgen.writers.drawing.axis import set_ticks
from reportgen.writers.drawing.labels import spread
from reportgen.writers.drawing.text import LATIN, SIZE, text_width, wrap

pytestmark = pytest.mark.filterwarnings("error")
WORDS = [
    "x",
    "log(wage)",
    "Years of schooling",
    "W" * 40,
    "一人当たり実質可処分所得（千円）",
    "$5",
    "λ = 1",
]


def random_chart(rng):
    def words():
        return " ".join(rng.choices(WORDS, k=rng.choice([1, 1, 2, 6])))

    def values(count, positive=False):
        size, shift = 10.0 ** rng.randint(-12, 12), rng.choice([0, 0, 1000])
        return tuple(
            size * (shift + rng.uniform(0.01 if positive else -1, 1)) for _ in range(count)
        )

    def curves():
        scale = rng.choice(["linear", "log"])
        x, y = tuple(sorted(values(4, positive=True))), values(4)
        lines = [
            Line(x, tuple(v * rng.choice([1, rng.random()]) for v in y), label=words())
            for _ in range(rng.choice([1, 5, 40]))
        ]
        marks = [Mark("x", rng.choice(x), words()) for _ in range(rng.choice([0, 2, 9]))]
        return Panel(Axis(words(), scale), Axis(words()), (*lines, *marks), words())

    def rows(names):
        x = values(len(names))
        bars = Intervals(tuple(range(len(names))), x, x, x)
        return Panel(Axis(words()), Axis(categories=names), (bars,), words())

    legend = tuple(Key(words(), Style()) for _ in range(rng.randint(0, 3)))
    if rng.random() < 0.5:
        count, columns = rng.choice([(1, 1), (2, 1), (2, 2), (3, 2)])
        panels = tuple(curves() for _ in range(count))
        return Chart(6.5, 2.8 * -(-count // columns), panels, columns, legend=legend)
    names = tuple(words() for _ in range(rng.choice([1, 4, 20, 90])))
    count = rng.randint(1, 3)
    return Chart(6.5, 4, tuple(rows(names) for _ in range(count)), count, "y", legend)


def drawn_texts(chart):
    """Each text's box in points, as the renderer measures it, less a point of leading."""
    figure = editable_figure(chart)
    figure.set_dpi(288)
    renderer = FigureCanvasAgg(figure).get_renderer()
    texts = [text for legend in figure.legends for text in legend.get_texts()]
    figure.draw_without_rendering()
    for axes in figure.axes:
        texts += [*axes.texts, axes._left_title, axes.xaxis.label, axes.yaxis.label]
        texts += [tick.label1 for axis in (axes.xaxis, axes.yaxis) for tick in axis._update_ticks()]
    return [
        (text.get_window_extent(renderer).padded(-4).extents / 4, text.get_text())
        for text in texts
        if text.get_visible() and text.get_text()
    ]


@pytest.mark.parametrize("seed", range(int(os.environ.get("REPORTGEN_FUZZ_CASES", 12))))
def test_no_text_overlaps_another_or_leaves_the_image(seed):
    chart = random_chart(random.Random(seed))
    boxes = drawn_texts(chart)
    for (left, bottom, right, top), text in boxes:
        assert 0 <= left <= right <= 72 * chart.width, text
        assert 0 <= bottom <= top <= 72 * chart.height, text
    for (a, first), (b, second) in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (first, second)


def axes_of(*layers, x=None):
    return editable_figure(Chart(6.5, 3, (Panel(x or Axis(), Axis(), layers),))).axes[0]


def test_direct_labels_keep_the_order_of_their_curves():
    ends = {"middle": 1.0, "low": 0.999, "far": -5.0, "high": 1.001}
    axes = axes_of(*(Line((0, 1), (0, end), label=name) for name, end in ends.items()))
    heights = {text.get_text(): text.get_position()[1] for text in axes.texts}
    assert sorted(heights, key=heights.get) == ["far", "low", "middle", "high"]


def test_a_value_between_two_gaps_gets_a_dot():
    (line,) = axes_of(Line((0, 1, 2, 3, 4), (1, 2, None, 3, None))).lines
    assert list(np.flatnonzero(line.get_markevery())) == [3]


def test_a_user_can_edit_the_axes_in_the_datas_own_units(tmp_path):
    axes = axes_of(Line((0, 10), (5, 7), label="$賃金$"))
    assert axes.lines[0].get_xydata().tolist() == [[0, 5], [10, 7]]
    axes.set(xlim=(0, 2000), xlabel="Mine")
    axes.figure.savefig(tmp_path / "figure.png")
    assert "1500" in [label.get_text() for label in axes.get_xticklabels()]


@pytest.mark.parametrize("seed", range(5))
def test_labels_move_as_little_as_a_general_optimiser_would_move_them(seed):
    rng = np.random.default_rng(seed)
    wanted, sizes = np.sort(rng.uniform(0, 100, 7)), rng.uniform(5, 13, 7)

    def slack(at):
        between = np.diff(at) - (sizes[1:] + sizes[:-1]) / 2
        return [at[0] - sizes[0] / 2, *between, 100 - at[-1] - sizes[-1] / 2]

    rule = {"type": "ineq", "fun": slack}
    best = minimize(lambda at: ((at - wanted) ** 2).sum(), wanted, constraints=rule)
    assert spread(wanted, sizes, 0, 100) == pytest.approx(best.x, abs=0.01)


def test_measured_widths_match_freetypes_own_layout():
    font = FT2Font(str(LATIN))
    font.set_size(10 * SIZE, 72)
    font.set_text("log(Hourly wage) × 10²", flags=LoadFlags.NO_HINTING)
    laid_out = font.get_width_height()[0] / 640
    assert text_width("log(Hourly wage) × 10²") == pytest.approx(laid_out, abs=2)


def test_long_names_wrap_at_spaces_and_keep_their_ends():
    assert wrap("Years of schooling", text_width("Years of sch"), 2) == ["Years of", "schooling"]
    (line,) = wrap("Lives in the region called North (t−4)", 80)
    assert line.startswith("Lives") and line.endswith("(t−4)") and "…" in line
    assert wrap("所得（千円）", 5 * SIZE + 1, 2) == ["所得（千", "円）"]


def ticks(scale, low, high, most=6):
    axis = Axis("", scale, (low, high))
    target = axes_of(Line((low, high), (0, 1)), x=axis).xaxis
    return list(set_ticks(target, axis, most).items())


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_tick_labels_read_back_as_their_values(scale):
    rng = random.Random(0)
    plain = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
    for _ in range(25):
        low = 10 ** rng.uniform(-14, 14)
        high = low * (1 + 10 ** rng.uniform(-6, 6))
        if scale == "linear" and rng.random() < 0.5:
            low = -low
        found = ticks(scale, low, high)
        assert 2 <= len(found) <= 8
        for value, text in found:
            if text[:2] == "10" and text[2:3] in set("⁻⁰¹²³⁴⁵⁶⁷⁸⁹"):
                text = f"1×{text}"
            read = float(text.replace("×10", "e").translate(plain))
            assert read == pytest.approx(value, rel=1e-9, abs=1e-12 * (high - low))
            assert low <= value + abs(value) * 1e-9 and value <= high * (1 + 1e-9)


def test_whole_numbers_and_years_get_no_fractions_or_commas():
    assert [text for _, text in ticks("integer", 0, 2)] == ["0", "1", "2"]
    assert [text for _, text in ticks("integer", 1988, 2012, 3)] == ["1990", "2000", "2010"]


@pytest.mark.parametrize("days", [0.01, 0.4, 3, 20, 74, 80, 400, 4000, 90_000])
def test_date_ticks_name_the_moment_at_which_they_stand(days):
    start = datetime.date(2019, 12, 17).toordinal() + 0.3
    found = ticks("date", start, start + days)
    assert len(found) >= 2
    assert all(a[0] < b[0] and a[1] != b[1] for a, b in pairwise(found))
    for value, text in found:
        moment = dates.num2date(value)
        assert int(start) <= moment.toordinal() <= start + days
        assert text in str(moment)
