"""Cox regression in the window."""

import numpy as np

from tests.engine.test_cox import trial


def test_hazards_that_cross_are_seen_and_stratified_in_six_clicks(user, tmp_path):
    frame = trial(300)[["site", "x", "time", "died"]]
    frame = frame.assign(time=np.random.default_rng(0).weibull(np.where(frame.site == "p", 0.6, 2.0)))
    frame.to_csv(path := tmp_path / "trial.csv", index=False)
    user.open(path)  # two clicks
    assert (user.model.formula, user.model.family, user.model.status) == ("time ~ x", "cox", "died")
    user.tick("site")
    user.tab("Residuals", "Proportional hazards")
    assert "changes over time" in user.text()
    user.press("Stratify by site")
    assert (user.model.formula, user.model.strata) == ("time ~ x", "site")
    assert user.form.strata.currentText() == "site" and "changes over time" not in user.text()

    user.tab("Fit", "Adjusted curves")
    assert "Held at site = " in user.text() and "Concordance" in user.facts()
    user.choose(user.form.strata, "None")
    user.tick("site")
    user.choose(user.form.strata, "site")  # which takes it from the predictors
    assert (user.model.formula, user.model.strata) == ("time ~ x", "site")
