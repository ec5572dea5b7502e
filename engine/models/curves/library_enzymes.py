"""The library's curves of x and a second column, for global fits of enzyme and binding experiments.

Each expression names x before its second column, so that x is what a plot runs along.
"""

from engine.models.curves.records import LibraryCurve as Curve
from engine.models.curves.records import Role, SecondColumn

ENZYMES = "Enzymes and binding, with a second column"

_INHIBITOR = SecondColumn("I", "Inhibitor", "concentration of inhibitor", (0, 1, 3, 10))
_TOTAL = SecondColumn("T", "Total", "1 for total binding, 0 for nonspecific binding", (1, 0), indicator=True)
_VMAX = Role("Vmax", "greatest rate, without inhibitor", 9)
_KM = Role("Km", "Michaelis constant", 1.5, "half")
_KI = Role("Ki", "inhibition constant", 2, "second")
_BOTTOM, _TOP = Role("bottom", "lower plateau", 1), Role("top", "upper plateau", 9)
_NONSPECIFIC = Role("ns", "slope of nonspecific binding", 0.35)


def _inhibition(
    title: str, expression: str, *constants: Role, derived: tuple[tuple[str, str], ...] = ()
) -> Curve:
    names = " ".join(role.name for role in constants)
    return Curve(
        f"{title} inhibition",
        ENZYMES,
        expression,
        (_VMAX, _KM, *constants),
        keywords="enzyme kinetics substrate inhibitor global",
        derived=derived,
        positive=f"Km {names}",
        bounded=names,
        second=_INHIBITOR,
    )


# fmt: off
COMPETITIVE = _inhibition("Competitive", "Vmax*x/(Km*(1 + I/Ki) + x)", _KI)
NONCOMPETITIVE = _inhibition("Noncompetitive", "Vmax*x/((Km + x)*(1 + I/Ki))", _KI)
UNCOMPETITIVE = _inhibition("Uncompetitive", "Vmax*x/(Km + x*(1 + I/Ki))", _KI)
MIXED = _inhibition(
    "Mixed", "Vmax*x/(Km*(1 + I/Ki) + x*(1 + I/Kiu))",
    Role("Ki", "inhibition constant of the free enzyme", 2, "second"),
    Role("Kiu", "inhibition constant of the enzyme-substrate complex", 6, "second"),
    derived=(("alpha", "Kiu/Ki"),))
INHIBITIONS = (COMPETITIVE, NONCOMPETITIVE, UNCOMPETITIVE, MIXED)

TWO_COLUMN_CURVES = (
    *INHIBITIONS,
    Curve("Tight-binding inhibition (Morrison)", ENZYMES,
          "Vmax*x/(Km + x)*(Et - I - Ki*(1 + x/Km) + sqrt((Et + I + Ki*(1 + x/Km))^2 - 4*Et*I))/(2*Et)",
          (_VMAX, _KM, Role("Et", "concentration of active enzyme, in the inhibitor's unit", 2, "second"),
           Role("Ki", "inhibition constant; the inhibitor is competitive", 0.3, "second/10")),
          keywords="enzyme kinetics substrate inhibitor quadratic global", positive="Km Et Ki",
          bounded="Km Et Ki", second=_INHIBITOR),
    Curve("Antagonism (Schild)", ENZYMES, "bottom + (top - bottom)/(1 + (ec50/x*(1 + (B/A2)^s))^hill)",
          (_BOTTOM, _TOP, Role("ec50", "dose for half of the effect, without antagonist", 0.1, "half/5"),
           Role("A2", "concentration of antagonist that doubles the EC50; Kb if s is 1", 0.5, "second/5"),
           Role("s", "Schild slope; 1 for a competitive antagonist", 1, "1"),
           Role("hill", "steepness; negative for a falling curve", 1.2, "rise")), (0.001, 1000),
          keywords="Gaddum EC50 shift pA2 agonist global", convention="top > bottom", log_x=True,
          derived=(("pA2, if in mol/L", "-log10(A2)"),), positive="ec50 A2",
          second=SecondColumn("B", "Antagonist", "concentration of antagonist", (0, 1, 10, 100))),
    Curve("Competition, Ki (Cheng-Prusoff)", ENZYMES, "bottom + (top - bottom)/(1 + x/(Ki*(1 + L/Kd)))",
          (Role("bottom", "response at a very high dose", 1), Role("top", "response without competitor", 9),
           Role("Ki", "dissociation constant of the competitor", 0.3, "half/2"),
           Role("Kd", "Kd or Km of the ligand; fix it if the ligand has one concentration", 2, "second")),
          (0.001, 1000), keywords="IC50 displacement radioligand binding global", log_x=True,
          positive="Ki Kd", bounded="Ki Kd",
          second=SecondColumn("L", "Ligand", "concentration of labelled ligand or substrate", (1, 4, 16))),
    Curve("Association then dissociation, several concentrations", ENZYMES,
          "Rmax*(1 - exp(-min(x, t0)*(kon*L + koff)))*exp(-koff*max(x - t0, 0))*L/(L + koff/kon)",
          (Role("Rmax", "binding at saturation", 9),
           Role("t0", "time at which dissociation begins; fix it if it is known", 4, "peak"),
           Role("kon", "association rate constant", 0.4, "3/(peak*second)"),
           Role("koff", "dissociation rate constant", 0.3, "1/span")), (0, 10),
          keywords="SPR BLI sensorgram kinetics 1:1 Langmuir Kd global",
          derived=(("Kd", "koff/kon"), ("Dissociation half-life", "ln(2)/koff")),
          positive="kon koff", within="t0", multimodal=True,
          second=SecondColumn("L", "Ligand", "concentration of ligand or analyte", (2, 0.3, 0.8, 5))),
    Curve("One site, total and nonspecific", ENZYMES, "Bmax*x/(Kd + x)*T + ns*x",
          (Role("Bmax", "greatest specific binding", 6), Role("Kd", "dissociation constant", 0.6, "half/2"),
           _NONSPECIFIC), keywords="saturation ligand receptor global", positive="Kd", second=_TOTAL),
    Curve("Two sites, total and nonspecific", ENZYMES, "(B1*x/(K1 + x) + B2*x/(K2 + x))*T + ns*x",
          (Role("B1", "capacity of the tight site", 4),
           Role("K1", "its dissociation constant", 0.06, "half/5"),
           Role("B2", "capacity of the loose site", 5), Role("K2", "its dissociation constant", 6, "5*half"),
           Role("ns", "slope of nonspecific binding", 0.04)), (0.01, 100),
          keywords="saturation ligand receptor global", convention="K1 < K2", log_x=True,
          positive="B1 K1 B2 K2", second=_TOTAL),
)
# fmt: on
