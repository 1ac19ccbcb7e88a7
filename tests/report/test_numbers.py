import random

import pytest

from reportgen.report import numbers


def read(text):
    return float(text.replace("−", "-").replace(",", ""))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.0, "0"),
        (-0.0, "0"),
        (0.012345, "0.0123"),
        (-12.345, "−12.3"),
        (9.996, "10.0"),
        (1234567.8, "1,234,568"),
        (0.000012345, "0.0000123"),
        (-1.2345e-14, "−1.23e−14"),
        (9.999e12, "1.00e13"),
        (float("inf"), "∞"),
    ],
)
def test_number_has_three_significant_digits(value, text):
    assert numbers.number(value) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.41234, "0.412"),
        (0.99999, "0.99999"),
        (0.9996, "0.9996"),
        (1 - 1e-11, ">0.9999999"),
        (1.0, "1"),
        (1 - 2e-16, "1"),
        (-2e-16, "0"),
        (-0.00003, "−0.00003"),
        (-1.5, "−1.500"),
    ],
)
def test_r2_is_never_rounded_to_zero_or_one(value, text):
    assert numbers.r2(value) == text


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.05, "5%"), (0.025, "2.5%"), (0.441, "44%"), (0.997, "99.7%"), (1, "100%")],
)
def test_percent(share, text):
    assert numbers.percent(share) == text


def test_a_p_value_has_three_places_or_a_bound():
    assert [numbers.p_value(p) for p in (1e-40, 0.0496, 0.5)] == ["<0.001", "0.050", "0.500"]


def test_only_a_rise_takes_a_plus_sign():
    assert [numbers.signed(t) for t in ("0.01", "−0.01", "0")] == ["+0.01", "−0.01", "0"]


def test_an_estimate_and_its_error_keep_their_size_and_sign_at_any_scale():
    draw = random.Random(0)
    for _ in range(3000):
        estimate = draw.choice((-1, 1)) * 10 ** draw.uniform(-14, 13)
        error = abs(estimate) * 10 ** draw.uniform(-8, 5)
        places = numbers.estimate_decimals(estimate, error)
        shown = [numbers.fixed(value, places) for value in (estimate, error)]
        assert read(shown[0]) == pytest.approx(estimate, abs=0.0051 * max(abs(estimate), error))
        assert 0.5 <= read(shown[0]) / estimate <= 2
        assert 0.5 <= read(shown[1]) / error <= 2
        assert max(map(len, shown)) <= 14
