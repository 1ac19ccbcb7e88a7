from support.findings import draws, found


def columns(rows, count, signal):
    *predictors, error = draws(count + 1, rows)
    outcome = signal * (3 * predictors[2] + predictors[0]) + error
    return {f"w{i}": w for i, w in enumerate(predictors)} | {"y": outcome}


def test_kept_terms_are_named_in_order_of_entry():
    result = found(columns(300, 8, 1), lasso=[{"formula": "y ~ .", "rules": ["1se"]}])
    assert "keeps 2 of 8 candidate terms: w2 and w0." in result.messages["lasso_selection"]
    assert "lasso_empty" not in result
    assert "sigma2_from_cv" not in result


def test_an_unpenalised_term_does_not_count_as_selected():
    result = found(columns(300, 8, 0), lasso=[{"formula": "y ~ .", "rules": ["1se"], "keep": "w1"}])
    assert result["lasso_empty"]["candidates"] == 7
    assert "Not penalised: w1." in result.messages["lasso_empty"]
    assert "lasso_selection" not in result


def test_sigma2_from_cross_validation_is_disclosed_where_a_rule_uses_it():
    wide = columns(40, 60, 1)
    assert "sigma2_from_cv" in found(wide, lasso=[{"formula": "y ~ .", "rules": ["bic"]}])
    assert "sigma2_from_cv" not in found(wide, lasso=[{"formula": "y ~ .", "rules": ["cv"]}])
