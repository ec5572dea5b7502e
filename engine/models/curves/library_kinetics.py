"""The library's curves for pharmacokinetics, binding in time, melting, several peaks, and potency."""

from engine.models.curves.records import LibraryCurve as Curve
from engine.models.curves.records import Linearization, Role

PHARMACOKINETICS, TRANSITIONS, SEVERAL_PEAKS = (
    "Pharmacokinetics",
    "Binding in time, and melting",
    "Several peaks",
)
POTENCY = "Relative potency"
AUC, HALF_LIFE = "AUC", "Terminal half-life"  # which every pharmacokinetic curve derives

_TMAX = "ln(ka/ke)/(ka - ke)"
_FOLDED = Role("aF", "folded baseline at x = 0", 1), Role("bF", "its slope", 0.02)
_UNFOLDED = Role("aU", "unfolded baseline at x = 0", 9), Role("bU", "its slope", -0.015)
# The shape of peak {0}, the meaning of its width, its area and its full width at half height.
_PEAK_SHAPES = {
    "Gaussian": (
        "a{0}*exp(-(x - mu{0})^2/(2*w{0}^2))",
        "standard deviation",
        "a{0}*abs(w{0})*sqrt(2*pi)",
        "2*sqrt(2*ln(2))*abs(w{0})",
    ),
    "Lorentzian": (
        "a{0}/(1 + ((x - mu{0})/w{0})^2)",
        "half width at half height",
        "pi*a{0}*abs(w{0})",
        "2*abs(w{0})",
    ),
}


def _peaks(count: int, shape: str) -> Curve:
    """Peaks of one shape on a sloping baseline, numbered from the left."""
    term, width, area, full_width = _PEAK_SHAPES[shape]
    numbers, roles = range(1, count + 1), list[Role]()
    for peak in numbers:
        place = peak / (count + 1)
        roles += [
            Role(f"a{peak}", f"height of peak {peak}", (8, 5, 6.5)[peak - 1]),
            Role(f"mu{peak}", f"position of peak {peak}", 10 * place, f"low + {place}*span"),
            Role(f"w{peak}", f"{width} of peak {peak}", 0.35 + 0.1 * peak, "span/20"),
        ]
    return Curve(
        f"{('Two', 'Three')[count - 2]} {shape} peaks on a baseline",
        SEVERAL_PEAKS,
        " + ".join([*map(term.format, numbers), "c + b*x"]),
        (*roles, Role("c", "baseline at x = 0", 1), Role("b", "slope of the baseline", 0.15)),
        keywords="spectrum chromatogram deconvolution overlapping area",
        derived=(
            *((f"Area {peak}", area.format(peak)) for peak in numbers),
            *((f"Full width {peak}", full_width.format(peak)) for peak in numbers),
        ),
        convention=" and ".join(f"mu{peak} < mu{peak + 1}" for peak in numbers[:-1]),
        within=" ".join(f"mu{peak}" for peak in numbers),
        multimodal=True,
        specialist=True,
    )


# fmt: off
KINETICS = (
    *(_peaks(count, shape) for shape in _PEAK_SHAPES for count in (2, 3)),

    Curve("One compartment, bolus", PHARMACOKINETICS, "C0*exp(-ke*x)",
          (Role("C0", "concentration at time 0; dose/volume", 9),
           Role("ke", "elimination rate constant", 0.4, "2/span")), (0, 10),
          keywords="PK intravenous IV AUC clearance",
          linearization=Linearization("ln(y)", "x", ("exp(alpha)", "-beta")),
          derived=((AUC, "C0/ke"), (HALF_LIFE, "ln(2)/ke")), positive="C0 ke", specialist=True),
    Curve("One compartment, oral", PHARMACOKINETICS, "C0*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))",
          (Role("C0", "absorbed dose/volume", 10), Role("ka", "absorption rate constant", 1.5, "2/peak"),
           Role("ke", "elimination rate constant", 0.25, "0.4/peak")), (0, 10),
          keywords="PK extravascular Bateman AUC Cmax Tmax clearance", convention="ka > ke",
          derived=((AUC, "C0/ke"), ("Cmax", "C0*(ke/ka)^(ke/(ka - ke))"), ("Tmax", _TMAX),
                   (HALF_LIFE, "ln(2)/ke")), positive="C0 ka ke", specialist=True),
    Curve("Two compartments, bolus", PHARMACOKINETICS, "A*exp(-alpha*x) + B*exp(-beta*x)",
          (Role("A", "size of the distribution phase", 6),
           Role("alpha", "distribution rate constant", 2, "15/span"),
           Role("B", "size of the terminal phase", 4),
           Role("beta", "terminal rate constant", 0.15, "1/span")),
          (0, 10), keywords="PK intravenous IV AUC Cmax clearance", convention="alpha > beta",
          derived=((AUC, "A/alpha + B/beta"), ("Cmax", "A + B"), ("Distribution half-life", "ln(2)/alpha"),
                   (HALF_LIFE, "ln(2)/beta")), positive="A alpha B beta", specialist=True),
    # The three rates can change places. Slowest first is the order in which symmetry.py puts like terms.
    Curve("Two compartments, oral", PHARMACOKINETICS,
          "B*exp(-beta*x) + A*exp(-alpha*x) - (A + B)*exp(-ka*x)",
          (Role("B", "size of the terminal phase", 4),
           Role("beta", "terminal rate constant", 0.1, "1/span"),
           Role("A", "size of the distribution phase", 12),
           Role("alpha", "distribution rate constant", 1, "0.5/peak"),
           Role("ka", "absorption rate constant; taken to be the fastest", 4, "2/peak")), (0, 10),
          keywords="PK extravascular AUC Cmax Tmax clearance", convention="ka > alpha and alpha > beta",
          derived=((AUC, "A/alpha + B/beta - (A + B)/ka"), ("Distribution half-life", "ln(2)/alpha"),
                   (HALF_LIFE, "ln(2)/beta")), positive="beta alpha ka", multimodal=True, specialist=True),

    Curve("Association then dissociation", TRANSITIONS,
          "Req*(1 - exp(-kobs*min(x, t0)))*exp(-koff*max(x - t0, 0))",
          (Role("Req", "binding at equilibrium", 9),
           Role("kobs", "observed rate of association; kon × concentration + koff", 0.9, "3/peak"),
           Role("t0", "time at which dissociation begins; fix it if it is known", 4, "peak"),
           Role("koff", "dissociation rate constant", 0.3, "1/span")), (0, 10),
          keywords="SPR BLI sensorgram kinetics ligand washout kon",
          derived=(("Dissociation half-life", "ln(2)/koff"), ("kon × concentration", "kobs - koff"),
                   ("Kd/concentration", "koff/(kobs - koff)")),
          positive="kobs koff", within="t0", multimodal=True, specialist=True),
    Curve("Melting, sloping baselines", TRANSITIONS,
          "(aF + bF*x)/(1 + exp((x - Tm)/s)) + (aU + bU*x)/(1 + exp((Tm - x)/s))",
          (*_FOLDED, Role("Tm", "melting temperature", 58, "half"),
           Role("s", "width of the transition", 3, "span/20"), *_UNFOLDED), (20, 95),
          keywords="two-state thermal shift denaturation unfolding DSF CD DNA", convention="s > 0",
          derived=(("Width from 10% to 90%", "2*ln(9)*s"),), within="Tm", multimodal=True, specialist=True),
    Curve("Melting, van 't Hoff, x in kelvin", TRANSITIONS,
          "(aF + bF*x)/(1 + exp(dH*(1/Tm - 1/x)/8.314462618))"
          " + (aU + bU*x)/(1 + exp(dH*(1/x - 1/Tm)/8.314462618))",
          (*_FOLDED, Role("dH", "enthalpy of unfolding, in J/mol", 3e5, "166*half^2/span"),
           Role("Tm", "melting temperature, in kelvin", 331, "half"),
           Role("aU", "unfolded baseline at x = 0", 20), _UNFOLDED[1]), (293, 368),
          keywords="two-state thermal denaturation unfolding enthalpy CD", convention="dH > 0",
          derived=(("Entropy of unfolding", "dH/Tm"),), within="Tm", multimodal=True, specialist=True),

    Curve("Parallel lines", POTENCY, "intercept + slope*log10(x)",
          (Role("intercept", "response at a dose of 1", 5), Role("slope", "rise for ten times the dose", 2)),
          (0.1, 10), keywords="parallel-line bioassay parallelism Fieller", log_x=True,
          shared="slope", potency="10^((sample - standard)/slope)", specialist=True),
    Curve("Parallel curves, 4PL", POTENCY, "lower + (upper - lower)/(1 + (ED50/x)^slope)",
          (Role("lower", "lower plateau", 1), Role("upper", "upper plateau", 9),
           Role("ED50", "dose that gives half of the effect", 1, "half"),
           Role("slope", "steepness; negative for a falling curve", 1.5, "rise")), (0.01, 100),
          keywords="parallel-logistic bioassay parallelism", convention="upper > lower", log_x=True,
          shared="lower upper slope", potency="standard/sample", specialist=True),
)
# fmt: on
