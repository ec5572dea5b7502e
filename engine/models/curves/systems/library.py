"""The library's systems of differential equations. They are never suggested, as each needs setting up."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.formula.program import Program
from engine.formula.spelling import unused_name
from engine.formula.tree import Name, names_in, substitute
from engine.models.curves.records import SKETCH_POINTS, LibraryCurve, Role
from engine.models.curves.systems.system import System, read_system

REACTIONS = "Differential equations: reactions"
COMPARTMENTS = "Differential equations: compartments"
POPULATIONS = "Differential equations: populations"
_KEYWORDS = "ODE system rate law kinetics time course"


@dataclass(frozen=True, kw_only=True)
class LibrarySystem(LibraryCurve):
    """`expression` holds its statements, in the time t, all but those that say what was measured."""

    states: tuple[tuple[str, str], ...]  # with their meanings; the first is the one most often measured
    from_first_row: bool = False  # nothing happens at time zero, so its initial values are at the first time
    needs_all: bool = False  # its parameters are determined only if every state is measured

    @cached_property
    def system(self) -> System:
        return read_system(f"{self.expression}\ny = {self.states[0][0]}", ("t", "y"))

    def names_beside(self, taken: Collection[str]) -> dict[str, str]:
        return {name: unused_name(name, taken) if name in taken else name for name in self.names}

    def sketch(self) -> Floats:
        return self._sketch

    @cached_property
    def _sketch(self) -> Floats:
        """By the midpoint rule, which will do for a sketch and spares the window the import of SciPy."""
        system, step = self.system, self.x_range[1] / (SKETCH_POINTS - 1)
        values, rates = {role.name: role.example for role in self.roles}, Program(system.rates)

        def slopes(states: Floats) -> Floats:
            return np.array(rates(values | dict(zip(system.states, states, strict=True))))

        path = [np.array(Program(system.initial)(values), float)]
        for _ in range(SKETCH_POINTS - 1):
            path.append(path[-1] + step * slopes(path[-1] + step / 2 * slopes(path[-1])))
        return np.array(path)[:, system.states.index(self.states[0][0])]

    def meaning(self, name: str) -> str:
        """Of a parameter or a state; empty if the user has added it."""
        return {**dict(self.states), **{role.name: role.meaning for role in self.roles}}.get(_stem(name), "")


def recognise_system(system: System) -> LibrarySystem | None:
    """By its states and rates, as the library writes them."""
    stems: Mapping[str, Name] = {name: Name(_stem(name)) for rate in system.rates for name in names_in(rate)}
    ours = system.states, tuple(substitute(rate, stems) for rate in system.rates)
    return next((each for each in SYSTEMS if (each.system.states, each.system.rates) == ours), None)


def _stem(name: str) -> str:
    """k_1 counts as k, which is so renamed where a column has its name."""
    return re.sub(r"_\d+$", "", name)


_A0 = Role("A0", "initial amount of A", 10)
_DOSE = Role("C0", "concentration just after the dose", 10)
_ABSORBED = Role("ka", "rate constant of absorption", 1.5), Role("G0", "dose absorbed, over the volume", 10)
_EXCHANGE = (
    Role("k12", "rate constant from the central to the peripheral compartment", 0.8),
    Role("k21", "rate constant of the return", 0.4),
    Role("k10", "rate constant of elimination", 0.3),
)
_CENTRAL, _GUT = ("C", "central concentration"), ("G", "amount yet to be absorbed, over the central volume")
_PERIPHERAL = "P", "peripheral amount, over the central volume"
_PHARMACOKINETICS = f"{_KEYWORDS} pharmacokinetics PK drug"

# fmt: off
SYSTEMS = (
    LibrarySystem(
        "Consecutive reactions", REACTIONS, "A -> B -> C, k1, k2\nA(0) = A0; B(0) = 0; C(0) = 0",
        (Role("k1", "rate constant of the first step", 0.8),
         Role("k2", "rate constant of the second step", 0.3), _A0),
        keywords=f"{_KEYWORDS} chain series metabolite decay",
        states=(("B", "intermediate"), ("A", "reactant, or parent"), ("C", "final product"))),
    LibrarySystem(
        "Reversible reaction", REACTIONS, "A <-> B, kf, kr\nA(0) = A0; B(0) = 0",
        (Role("kf", "forward rate constant", 0.4), Role("kr", "reverse rate constant", 0.15), _A0),
        keywords=f"{_KEYWORDS} isomerization", derived=(("Equilibrium constant", "kf/kr"),),
        states=(("A", "reactant"), ("B", "product"))),
    LibrarySystem(
        "Reversible binding", REACTIONS, "A + B <-> C, kon, koff\nA(0) = A0; B(0) = B0; C(0) = 0",
        (Role("kon", "association rate constant", 0.05), Role("koff", "dissociation rate constant", 0.08),
         Role("A0", "initial amount of A; fix it if it is known", 10),
         Role("B0", "initial amount of B; fix it if it is known", 6)),
        keywords=f"{_KEYWORDS} second order bimolecular", derived=(("Kd", "koff/kon"),),
        states=(("C", "complex"), ("A", "first reactant"), ("B", "second reactant"))),
    LibrarySystem(
        "Michaelis-Menten progress curve", REACTIONS,
        "dS/dt = -Vmax*S/(Km + S)\ndP/dt = Vmax*S/(Km + S)\nS(0) = S0; P(0) = 0",
        (Role("Vmax", "greatest rate", 2), Role("Km", "Michaelis constant", 3),
         Role("S0", "initial substrate", 10)),
        keywords=f"{_KEYWORDS} enzyme", states=(("P", "product"), ("S", "substrate"))),

    LibrarySystem(
        "One compartment, with absorption", COMPARTMENTS, "G -> C -> 0, ka, ke\nG(0) = G0; C(0) = 0",
        (*_ABSORBED, Role("ke", "rate constant of elimination", 0.3)), keywords=f"{_PHARMACOKINETICS} oral",
        states=(_CENTRAL, _GUT)),
    LibrarySystem(
        "One compartment, saturable elimination", COMPARTMENTS, "dC/dt = -Vmax*C/(Km + C)\nC(0) = C0",
        (Role("Vmax", "greatest rate of elimination", 2), Role("Km", "concentration at half that rate", 3),
         _DOSE), keywords=f"{_PHARMACOKINETICS} nonlinear", states=(_CENTRAL,)),
    LibrarySystem(
        "Two compartments, with exchange", COMPARTMENTS,
        "C <-> P, k12, k21\nC -> 0, k10\nC(0) = C0; P(0) = 0",
        (*_EXCHANGE, _DOSE), keywords=f"{_PHARMACOKINETICS} bolus", states=(_CENTRAL, _PERIPHERAL)),

    LibrarySystem(
        "Monod growth", POPULATIONS,
        "dX/dt = mu*S/(Ks + S)*X\ndS/dt = -mu*S/(Ks + S)*X/Y\nX(0) = X0; S(0) = S0",
        (Role("mu", "greatest specific growth rate", 0.7), Role("Ks", "substrate at half that rate", 3),
         Role("Y", "yield of biomass on substrate", 0.5), Role("X0", "initial biomass", 0.15),
         Role("S0", "initial substrate", 10)),
        keywords=f"{_KEYWORDS} batch culture fermentation bacteria", from_first_row=True,
        states=(("X", "biomass, or cells"), ("S", "substrate"))),
    LibrarySystem(
        "SIR epidemic", POPULATIONS,
        "dS/dt = -beta*S*I/N\ndI/dt = beta*S*I/N - gamma*I\ndR/dt = gamma*I\n"
        "S(0) = N - I0; I(0) = I0; R(0) = 0",
        (Role("beta", "rate of transmission", 2), Role("gamma", "rate of recovery", 0.55),
         Role("N", "size of the population; fix it if it is known", 1000), Role("I0", "initial cases", 5)),
        keywords=f"{_KEYWORDS} outbreak infection Kermack-McKendrick", from_first_row=True,
        derived=(("Basic reproduction number", "beta/gamma"), ("Infectious period", "1/gamma")),
        states=(("I", "infected"), ("S", "susceptible"), ("R", "recovered, or removed"))),
    LibrarySystem(
        "Predator and prey", POPULATIONS, "dH/dt = a*H - b*H*P\ndP/dt = c*H*P - m*P\nH(0) = H0; P(0) = P0",
        (Role("a", "growth rate of the prey alone", 1.5), Role("b", "rate of predation", 0.1),
         Role("c", "growth of predators for each prey", 0.05), Role("m", "death rate of predators", 1.5),
         Role("H0", "initial prey", 50), Role("P0", "initial predators", 7)),
        keywords=f"{_KEYWORDS} Lotka-Volterra oscillation ecology", from_first_row=True, needs_all=True,
        states=(("H", "prey"), ("P", "predator, or predators"))),
)
# fmt: on
