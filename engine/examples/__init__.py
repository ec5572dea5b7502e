"""The examples on the welcome page. A new one is a file in resources/examples and a record in EXAMPLES."""

from engine.examples.catalogue import DISTRIBUTION_EXAMPLE, EXAMPLES, LIKELIHOOD_EXAMPLE
from engine.examples.record import Example, Question

__all__ = [
    "DISTRIBUTION_EXAMPLE",
    "EXAMPLES",
    "LIKELIHOOD_EXAMPLE",
    "Example",
    "example_titled",
    "examples_by_question",
]


def example_titled(title: str) -> Example:
    return next(example for example in EXAMPLES if example.title == title)


def examples_by_question() -> dict[Question, list[Example]]:
    groups = {question: [each for each in EXAMPLES if each.question is question] for question in Question}
    return {question: examples for question, examples in groups.items() if examples}
