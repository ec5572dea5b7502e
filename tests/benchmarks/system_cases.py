"""Systems of differential equations with typical values, in a unit T of time and units U and W of amount."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    rates: str  # "A = -k*A" stands for dA/dt = -k*A
    initial: str  # in the order of the rates
    measured: str
    truth: str
    span: float
    rows: int = 30
    known: str = ""  # written into the text as numbers
    doses: tuple[float, ...] = ()  # when the first state gains D
    decades: float = 0  # over which the times are spread, if not evenly
    gaps: bool = False
    signed: str = ""  # the parameters that may be negative


# fmt: off
CASES = {
    "chain": Case("A = -k1*A; B = k1*A - k2*B", "A0; 0", "a = A; b = B",
        "k1 = .5/T; k2 = .2/T; A0 = 100*U", 20, gaps=True),
    "long chain": Case("A = -k1*A; B = k1*A - k2*B; C = k2*B - k3*C", "D; 0; 0", "b = B; c = C",
        "k1 = 1/T; k2 = .3/T; k3 = .1/T", 30, known="D = 10*U"),
    "reversible": Case("A = -kf*A + kr*B; B = kf*A - kr*B", "A0; 0", "a = A",
        "kf = .4/T; kr = .15/T; A0 = 5*U", 10, 20),
    "second order": Case("A = -k*A*B; B = -k*A*B", "A0; B0", "a = A",
        "k = .2/T/U; A0 = U; B0 = 3*U", 12),
    "binding": Case("A = -kon*A*B + koff*C; B = -kon*A*B + koff*C; C = kon*A*B - (koff + k)*C",
        "D; E; 0", "a = A; c = C", "kon = 1/T/U; koff = .3/T; k = .1/T", 20, known="D = U; E = 2*U"),
    "any order": Case("A = -k*A**n", "A0", "a = A", "n = 1.6; k = .5/T*U**(1 - n); A0 = 2*U", 10),
    "Michaelis-Menten": Case("S = -Vmax*S/(Km + S)", "S0", "s = S",
        "Vmax = U/T; Km = 4*U; S0 = 10*U", 25),
    "oral doses": Case("G = -ka*G; A = ka*G - CL*A/V", "0; 0", "conc = A/V",
        "ka = 1.2/T; CL = 3*W/T; V = 20*W", 48, 40, "D = 100*U", (0, 12, 24)),
    "two compartments": Case("A = -(k10 + k12)*A + k21*B; B = k12*A - k21*B", "D; 0", "conc = A/V",
        "k10 = .3/T; k12 = 1/T; k21 = .4/T; V = 10*W", 24, known="D = 100*U", decades=2.5),
    "Monod": Case("X = mu*S*X/(Ks + S); S = -mu*S*X/(Ks + S)/Y", "X0; S0", "x = X; s = S",
        "mu = .6/T; Ks = 3*U; Y = .5*W/U; X0 = .1*W; S0 = 10*U", 18, gaps=True),
    "logistic": Case("N = r*N*(1 - N/K)", "N0", "y = N", "r = .7/T; K = 500*U; N0 = 4*U", 18),
    "Gompertz": Case("N = r*N*log(K/N)", "N0", "y = N", "r = .3/T; K = 500*U; N0 = 4*U", 20),
    "SIR": Case("S = -b*S*J/N; J = b*S*J/N - g*J", "N; J0", "ill = J",
        "b = 1.7/T; g = .4/T; J0 = 2*U", 18, known="N = 1000*U"),
    "SEIR": Case("S = -b*S*J; E = b*S*J - s*E; J = s*E - g*J", "N; 0; D", "ill = J",
        "b = 1e-4/T/U; s = .3/T; g = .15/T", 90, 45, "N = 1e4*U; D = 10*U"),
    "Lotka-Volterra": Case("H = a*H - b*H*L; L = d*H*L - c*L", "H0; L0", "hare = H; lynx = L",
        "a = .55/T; b = .028/T/W; c = .8/T; d = .024/T/U; H0 = 30*U; L0 = 5*W", 40, 60, gaps=True),
    "prey alone": Case("H = a*H - b*H*L; L = d*H*L - c*L", "H0; D", "hare = H",
        "a = .55/T; b = .028/T/W; c = .8/T; d = .024/T/U; H0 = 30*U", 40, 60, "D = 5*W"),
    "FitzHugh-Nagumo": Case("V = c*(V - V**3/(3*D**2) + R); R = -e*(V - a + b*R)", "-D; D", "v = V",
        "c = 3/T; e = .33/T; a = .2*U; b = .2", 20, 100, "D = U"),
    "van der Pol": Case("X = V; V = mu*(1 - (X/a)**2)*V - w**2*X", "X0; 0", "x = X",
        "mu = 1/T; a = U; w = 1/T; X0 = 2*U", 30, 90),
    "damped oscillator": Case("X = V; V = -c*V - k*X", "X0; V0", "x = X",
        "c = .15/T; k = 4/T**2; X0 = U; V0 = -U/T", 25, 80, signed="X0 V0"),
    "Brusselator": Case("X = a - (b + k)*X + c*X**2*Y; Y = b*X - c*X**2*Y", "D; D", "x = X; y = Y",
        "a = U/T; b = 3/T; k = 1/T; c = 1/T/U**2", 25, 80, "D = U"),
    "Robertson (stiff)": Case("A = -k1*A + k3*B*C; B = k1*A - k3*B*C - k2*B**2; C = k2*B**2", "D; 0; 0",
        "a = A; b = B", "k1 = .04/T; k2 = 3e7/T/U; k3 = 1e4/T/U", 1000, known="D = U", decades=7),
    "enzyme (stiff)": Case("S = -kon*(E - C)*S + koff*C; C = kon*(E - C)*S - (koff + kcat)*C", "D; 0",
        "s = S", "koff = 1e4/T; kcat = 2/T", 12, known="kon = 5000/T/U; E = U; D = 10*U"),
    "gene expression": Case("M = a - dm*M; P = b*M - dp*P", "0; 0", "rna = M; protein = P",
        "a = 2*U/T; dm = .5/T; b = 4*W/U/T; dp = .1/T", 30, gaps=True),
    "viral dynamics": Case("C = -b*C*V; J = b*C*V - d*J; V = p*J - c*V", "N; 0; V0", "titre = log10(V)",
        "b = 3e-5/T/W; d = 2/T; p = .012*W/U/T; V0 = .1*W", 8, known="N = 4e8*U; c = 5/T"),
}

# These played no part in the design of the search.
HELD_OUT = {
    "autocatalysis": Case("A = -k1*A - k2*A*B; B = k1*A + k2*A*B", "A0; 0", "b = B",
        "k1 = .01/T; k2 = .5/T/U; A0 = 2*U", 12),
    "saturable doses": Case("G = -ka*G; C = ka*G/V - Vm*C/(Km + C)", "0; 0", "conc = C",
        "ka = 1/T; V = 10*W; Vm = 1.5*U/W/T; Km = 4*U/W", 60, 50, "D = 100*U", (0, 8, 16, 24)),
    "indirect response": Case("C = -ke*C; R = kin*(1 - C/(IC50 + C)) - kout*R", "D; kin/kout", "r = R",
        "ke = .3/T; kin = 30*W/T; kout = .6/T; IC50 = U", 30, known="D = 10*U"),
    "SIRS": Case("S = -b*S*J + w*(N - S - J); J = b*S*J - g*J", "N; J0", "ill = J",
        "b = 1e-3/T/U; g = .3/T; w = .03/T; J0 = U", 120, 60, "N = 1000*U"),
    "competition": Case("X = r*X*(1 - (X + a*Y)/K); Y = s*Y*(1 - Y/L)", "D; E", "x = X; y = Y",
        "r = 1/T; a = .5*U/W; K = 100*U; s = .4/T; L = 80*W", 25, known="D = 2*U; E = W", gaps=True),
    "Rosenzweig-MacArthur": Case("X = r*X*(1 - X/K) - a*X*Y/(h + X); Y = e*X*Y/(h + X) - m*Y", "D; E",
        "x = X; y = Y", "r = 1/T; K = 10*U; a = U/W/T; h = 3*U; e = .8/T; m = .3/T", 80, 80,
        "D = 5*U; E = 2*W"),
    "pendulum": Case("X = V; V = -c*V - k*sin(X)", "X0; 0", "x = L*X",
        "c = .1/T; k = 2/T**2; X0 = 1.8", 30, 80, "L = U"),
    "Selkov": Case("X = -k*X + a*Y + c*X**2*Y; Y = b - a*Y - c*X**2*Y", "D; D", "x = X",
        "k = 1/T; a = .06/T; b = .6*U/T; c = 1/T/U**2", 50, 80, "D = U"),
}
# fmt: on
