"""The random part of a fit, in words."""

from engine.models.design.layout import INTERCEPT
from engine.models.fitted import Fit, mean_of
from engine.models.mixed.report.shares import shares_of
from engine.models.random_effects import RandomEffects
from engine.report.prose.reading import share
from engine.wording import count, listing, number

MOST_EFFECTS = 4


def typical_subject(fit: Fit) -> str:
    return f"a typical {listing([*dict.fromkeys(each.group for each in fit.random)])}"


def random_sentences(fit: Fit) -> list[str]:
    shares, link = shares_of(fit), mean_of(fit).link.name
    sentences = [_spread(fit, each) for each in fit.random]
    if link not in ("identity", "log"):
        sentences.append("Effects are for a given subject, and differ from those on the mean of all.")
    if shares.conditional_r2 >= 0:
        sentences.append(
            f"The fixed terms account for {share(shares.marginal_r2)} of the variation{_scale(fit)}, "
            f"and with the random terms for {share(shares.conditional_r2)}."
        )
    return sentences


def _spread(fit: Fit, effects: RandomEffects) -> str:
    if not effects.sd.any():
        return f"One {effects.group} differs from another no more than the scatter of rows explains."
    sds = [
        f"{number(sd, 3)} in {_effect(fit, name)}" for name, sd in zip(effects.names, effects.sd, strict=True)
    ]
    sizes = listing(sds, MOST_EFFECTS)
    return f"From one {effects.group} to another, the standard deviation{_scale(fit)} is {sizes}."


def _scale(fit: Fit) -> str:
    link = mean_of(fit).link.name
    return f" on the {link} scale" * (link != "identity")


def _effect(fit: Fit, name: str) -> str:
    return "the intercept" if name == INTERCEPT else f"the effect of {name}" if fit.design else name


def random_methods(fit: Fit) -> list[str]:
    terms = [
        f"{listing([_effect(fit, name) for name in each.names], 50)}"
        + (" (correlated)" if each.correlated else " (uncorrelated)") * (len(each.names) > 1)
        + f" among {count(len(each.levels), 'level')} of {each.group}"
        for each in fit.random
    ]
    return [
        f"Random effects were normal, for {'; and for '.join(terms)}.",
        "Marginal and conditional R² follow Nakagawa, Johnson and Schielzeth (2017).",
    ]
