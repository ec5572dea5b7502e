"""From an ELISA's sheet to final concentrations, by clicks alone."""

import numpy as np
import openpyxl

SAMPLES = {"Serum A": (0.5, 10), "Serum B": (3.0, 50), "Serum C": (40.0, 100)}


def test_an_elisa_takes_two_clicks(user, tmp_path):
    random, book = np.random.default_rng(2), openpyxl.Workbook()

    def wells(x):
        return [round((0.05 + 2.4 * x / (x + 4)) * random.normal(1, 0.02), 4) for _ in range(2)]

    rows = [["ELISA"], [], ["Sample", "Conc (ng/mL)", "OD 1", "OD 2", "Dilution"], ["Blank", 0, *wells(0)]]
    rows += [[f"Std {step + 1}", 0.1 * 2**step, *wells(0.1 * 2**step)] for step in range(8)]
    rows += [[name, None, *wells(x), dilution] for name, (x, dilution) in SAMPLES.items()]
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "elisa.xlsx")
    user.open(tmp_path / "elisa.xlsx")
    user.press("Stack replicates")
    user.press("Unknowns")
    for name in ("Serum A", "Serum B"):
        n, _, _, _, _, lower, upper, note = user.cells()[name]
        assert (n, note) == ("2", "")
        assert float(lower) < np.prod(SAMPLES[name]) < float(upper) < 1.5 * float(lower)
    assert user.cells()["Serum C"][-1] == "above the standards"
    user.press("Use weights of 1/y²")
    assert user.model.weighting == "1/y^2"


def test_a_line_can_be_weighted_by_x(user, tmp_path):
    (tmp_path / "line.csv").write_text("x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.7\n5,10.4\n")
    user.open(tmp_path / "line.csv")
    user.press("More options")
    user.choose(user.form.weighting, "1/x")
    x, y = np.arange(1, 6), [2.1, 3.9, 6.2, 7.7, 10.4]
    assert user.cells()["x"][0] == f"{np.polyfit(x, y, 1, w=x**-0.5)[0]:.3f}"
