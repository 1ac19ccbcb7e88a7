import json

from support.runs import sample

import reportgen
from reportgen.schema.result import read_result


def test_a_result_without_traits_still_tells_a_lasso_from_its_refit():
    report = reportgen.fit(sample(), "y ~ x", lasso="y ~ x + z")
    stored = report.to_dict()
    for model in stored["models"]:
        del model["traits"]
    read = read_result(json.dumps(stored).encode(), "old.json").analysis.models
    expected = [(fit.traits.penalised, fit.traits.refit) for fit in report.analysis.models]
    assert [(fit.traits.penalised, fit.traits.refit) for fit in read] == expected
    assert len(set(expected)) == 3
