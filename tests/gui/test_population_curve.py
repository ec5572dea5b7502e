from engine.examples import EXAMPLES

PLANTS = next(example for example in EXAMPLES if example.file == "plants.csv")


def test_subjects_and_what_varies_are_chosen_by_mouse(user):
    user.window.files.open_example(PLANTS)
    user.settle()
    user.choose(user.form.subject, "None")
    switches = user.form.parameters.switches
    assert user.model.subject is None and not switches["a", "varies"].isVisible()

    user.press("Fit as repeated in plant")
    assert user.model.subject == "plant" and "Levels of plant" in user.facts()
    assert all(switches[name, "varies"].isChecked() for name in ("a", "k", "x0"))
    for name in ("k", "x0", "a"):  # the last one stays
        user.click(switches[name, "varies"])
    assert user.model.varying == ("a",) and switches["a", "varies"].isChecked()
