"""What an example is, and the questions that the examples are grouped by."""

from dataclasses import dataclass
from enum import Enum

import resources
from engine.document import Analysis, Document, Truth


class Question(Enum):
    """What an example answers. The welcome page has room for six examples of each."""

    DEPENDENCE = "What does a measurement depend on?"
    CURVE = "Which curve fits, and how well?"
    OUTCOME = "How likely is it, or how many?"
    REPEATS = "How do subjects change over time?"
    DURATION = "How long does it last?"
    SCATTER = "What if the scatter is not normal?"


@dataclass(frozen=True)
class Example:
    question: Question
    title: str
    description: str
    file: str
    analyses: tuple[Analysis, ...]
    truths: tuple[Truth, ...] = ()
    view: str = "fit"

    def document(self) -> Document:
        from engine.table.importing import open_dataset  # the welcome page is up before pandas is imported

        data = open_dataset(resources.FOLDER / "examples" / self.file)
        return Document(data, self.analyses, truths=self.truths, view=self.view)
