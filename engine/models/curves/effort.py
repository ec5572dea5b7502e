"""How much work may go into finding a curve's best fit."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Effort:
    rounds: int  # of the global search, at most
    candidates: int  # drawn in a round, for each nonlinear parameter up to four
    improved: int  # of those, likewise
    stages: tuple[int, int, int]  # steps for the improved candidates, the best third, and the finalists
    polished: int  # finalists that are handed to the solver
    pilot_steps: int  # of the solver, from a start that needed no search
    steps: int  # of the solver, from any start


FULL = Effort(8, 768, 32, (7, 12, 40), 4, 50, 400)
# For trying a whole library, where nearly all the time would go to curves that do not suit the rows.
BRIEF = Effort(1, 192, 12, (6, 0, 15), 1, 12, 30)
NO_SEARCH = replace(BRIEF, rounds=0, pilot_steps=8)  # finds only the fits that are surely the best
