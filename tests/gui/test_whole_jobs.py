"""Three jobs, each from a colleague's file to something that can be published."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pypdf import PdfReader
from PySide6.QtGui import QGuiApplication
from scipy import optimize, stats


def test_a_multiple_regression_becomes_a_pdf_report(user, tmp_path):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"rain": random.uniform(20, 90, 40), "soil": random.choice(["clay", "sand"], 40)})
    frame["sun"] = random.uniform(3, 9, 40)
    frame["yield"] = (
        2 + 0.1 * frame.rain + 0.5 * frame.sun - (frame.soil == "sand") + random.normal(0, 0.3, 40)
    )
    frame.loc[11, "yield"] += 9
    (path := tmp_path / "field.csv").write_text(
        "Field trial 2026\n\n" + frame.to_csv(sep=";", decimal=",", index=False)
    )

    user.open(path)
    for name in ("rain", "soil", "sun"):
        if name not in user.model.formula:
            user.tick(name)
    assert "row 12" in user.text(user.workspace.warnings).lower()
    user.click_point(11)
    user.menu("Edit", "Exclude selected rows")
    expected = smf.ols("Q('yield') ~ rain + soil + sun", frame.drop(11)).fit().params
    assert float(user.cells()["sun"][0]) == pytest.approx(expected["sun"], abs=1e-4)
    user.menu("File", "Export", "Report")
    user.press("Save")
    user.name_file(tmp_path / "report.pdf")

    text = " ".join(
        " ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages).split()
    )
    for part in ("field.csv", "39 rows used, 1 excluded", user.cells()["sun"][0], "Methods"):
        assert part in text


def dose_response(x, bottom, top, ec50, hill):
    return bottom + (top - bottom) * x**hill / (ec50**hill + x**hill)


def shared_ec50_p(frame):
    x, second = frame.dose.to_numpy(), (frame.drug == "B").to_numpy()

    def rss(places):
        def residuals(p):
            return np.where(second, dose_response(x, *p[places]), dose_response(x, *p[:4])) - frame.response

        return 2 * optimize.least_squares(residuals, [5, 95, 1, 1] * 2, xtol=1e-14, ftol=1e-14).cost

    apart, together, df = rss([4, 5, 6, 7]), rss([4, 5, 2, 7]), len(frame) - 8
    return stats.f.sf((together - apart) / (apart / df), 1, df)


def test_dose_response_is_tested_drawn_saved_and_reopened(user, tmp_path):
    dose = np.tile(np.repeat([0, 0.03, 0.1, 0.3, 1, 3, 10, 30], 3), 2)
    frame = pd.DataFrame({"drug": np.repeat(["A", "B"], 24), "dose": dose})
    noise = np.random.default_rng(2).normal(0, 4, 48)
    frame["response"] = dose_response(dose, 5, 95, np.repeat([0.8, 1.3], 24), 1.2) + noise
    frame.to_excel(path := tmp_path / "assay.xlsx", index=False)

    user.open(path)
    user.press("Curve", user.dock.kinds)
    user.choose_curve("Dose-response, 4PL")
    user.choose(user.form.groups.column, "drug")
    user.choose(user.form.groups.scatter, "Pooled")
    user.tab("Compare", "Groups")
    assert float(user.cells()["ec50"][6]) == pytest.approx(shared_ec50_p(frame), rel=0.01)
    user.press("Share hill")
    user.tab("Fit")
    user.keys("Ctrl+E")
    user.choose(user.front.format, "SVG drawing")
    user.press("Save")
    user.name_file(tmp_path / "figure.svg")
    drawing = ElementTree.parse(tmp_path / "figure.svg").getroot()
    assert {"dose", "response", "drug A"} <= {text.strip() for text in drawing.itertext()}
    assert not drawing.findall(".//{*}image")

    grid, model = user.workspace.grids[0].grid, user.model
    user.keys("Ctrl+S")
    user.name_file(tmp_path / "assay.fitwright")
    user.menu("File", "Open example", "Tips")
    path.unlink()
    user.open(tmp_path / "assay.fitwright")
    assert (user.model, repr(user.workspace.grids[0].grid)) == (model, repr(grid))


def test_overdispersed_counts_become_predictions_in_a_workbook(user, tmp_path):
    random = np.random.default_rng(3)
    frame = pd.DataFrame({"age": random.integers(18, 80, 300), "years": random.uniform(0.5, 5, 300).round(1)})
    frame["claims"] = random.poisson(frame.years * np.exp(1.5 - 0.02 * frame.age) * random.gamma(2, 0.5, 300))
    frame.to_csv(path := tmp_path / "claims.csv", index=False)

    user.open(path)
    user.press("GLM")
    user.tick("age")
    user.choose(user.form.exposure, "years")
    assert "overdispersion" in user.text(user.workspace.warnings)
    user.press("Use negative binomial")
    assert "overdispersion" not in user.text()
    user.tab("Predict")
    QGuiApplication.clipboard().setText("age\tyears\n30\t1\n60\t2.5\n")
    user.press("Paste", user.workspace.new_rows)
    user.menu("File", "Export", "Predictions")
    user.name_file(tmp_path / "predictions.xlsx")

    saved = pd.read_excel(tmp_path / "predictions.xlsx", engine="openpyxl")
    peer = smf.negativebinomial("claims ~ age", frame, exposure=frame.years).fit(method="newton", disp=0)
    expected = peer.predict(saved, exposure=saved.years)
    assert saved.iloc[:, 2].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-6)
