"""R's special terms in a formula give the same model as the options that they stand for."""

import pytest

from engine.models.glm.conversion import with_typed_formula
from engine.models.parsing import parse_model, parse_reduced
from engine.problems import Refusal

COX = {"family": "cox", "status": "s"}


@pytest.mark.parametrize(
    ("typed", "plain", "options"),
    [
        ("Surv(t, s) ~ x", "t ~ x", COX),
        ("Surv(t) ~ x", "t ~ x", {"family": "cox"}),
        ("Surv(b - a, s == 2) ~ strata(`a g`) + x", "b - a ~ x", COX | {"event": "2", "strata": "a g"}),
        ("surv(t, s == 'dead') ~ strata(g)", "t ~ 1", COX | {"event": "dead", "strata": "g"}),
        ("y ~ x + offset(log(n) - 1) - 1", "y ~ x - 1", {"offset": "log(n) - 1"}),
        ("y ~ x + cluster(id) + offset(`a b`)", "y ~ x", {"cluster": "id", "offset": "`a b`"}),
        ("surv ~ strata*offset + cluster", "surv ~ strata*offset + cluster", {}),
    ],
)
def test_they_become_options(typed, plain, options):
    expected = parse_model(plain, **options)
    assert parse_model(typed) == expected
    assert with_typed_formula(parse_model("u ~ v"), typed) == expected


def test_a_survival_family_and_its_event_are_kept_while_they_apply():
    weibull = parse_model("Surv(t, s) ~ x + z", family="weibull", event="2")
    assert parse_reduced(weibull, "Surv(t, s) ~ x") == parse_reduced(weibull, "t ~ x")
    assert with_typed_formula(weibull, "Surv(t, other) ~ x").event is None
    stratified = with_typed_formula(weibull, "t ~ x + strata(g)")
    assert stratified == parse_model("t ~ x", **COX, event="2", strata="g")


@pytest.mark.parametrize(
    ("text", "words", "marked"),
    [
        ("Surv(start, stop, s) ~ x", "no late entry", "Surv"),
        ("Surv(t, s > 0) ~ x", "status == 2", "Surv"),
        ("Surv(t, s) ~ strata(g) + strata(h)", "one strata", "strata"),
        ("Surv(t, s) ~ strata(g, h)", "one column", "strata"),
        ("Surv(t, s) ~ strata(g)*log(x)", "term of its own", "strata"),
        ("y ~ x - offset(z)", "term of its own", "offset"),
        ("Surv(t, s) ~ strata(g) + lgo(x)", "no function", "lgo"),
    ],
)
def test_other_uses_are_refused_at_their_place(text, words, marked):
    with pytest.raises(Refusal, match=words) as caught:
        parse_model(text)
    assert text[slice(*caught.value.span)] == marked


def test_an_option_that_contradicts_the_formula_is_refused():
    with pytest.raises(Refusal, match="given twice"):
        parse_model("Surv(t, s) ~ x", status="other")
