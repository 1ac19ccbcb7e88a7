"""Identifiers that could be spelt as quarters."""

import pandas as pd
import pytest

import reportgen


@pytest.mark.parametrize("codes", [[f"t{n}" for n in range(600)], ["Q101", "Q102", "Q201", "Q203"]])
def test_a_letter_and_a_number_is_a_category(codes):
    frame = pd.DataFrame({"town": codes * 2, "y": [n % 7 for n in range(2 * len(codes))]})
    (fit,) = reportgen.fit(frame, "y ~ town").analysis.models
    assert fit.df == len(codes) - 1
