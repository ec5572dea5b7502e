"""The views of distributions, of other error distributions and of typed likelihoods."""

from engine.report.scene import View
from engine.report.views.likelihoods import distribution, typed

VIEWS: tuple[View, ...] = (*distribution.VIEWS, *typed.VIEWS)
