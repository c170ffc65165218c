"""Whole tasks, from the first screen to the answer."""

import numpy as np
import openpyxl
import pytest
from scipy.optimize import curve_fit


def test_a_decay_in_a_messy_workbook_gives_a_parameter_and_its_error(app, tmp_path):
    time = 20.0 * np.arange(25)
    rate = (840 * np.exp(-time / 221) + 12 + np.random.default_rng(3).normal(0, 6, 25)).round(1)
    book, faults = openpyxl.Workbook(), {7: "n/a", 15: -999}
    book.active.append(["Lab 4, bench 2"])
    sheet = book.create_sheet("Run 1")
    for row in (["Decay"], [], ["No.", "Time", "Count rate", "Remark"], [None, "s", "1/s"]):
        sheet.append(row)
    for k in range(25):
        sheet.append([k + 1, time[k], faults.get(k, rate[k]), "door opened" if k == 7 else None])
    sheet.append(["Mean", None, 333.3])
    book.save(tmp_path / "decay.xlsx")

    app.open().upload(tmp_path / "decay.xlsx").type_formula("y = A exp(-t/tau) + B")
    assert "dominates the fit" in app.tab("Fit").click("Fit anyway").text
    assert "dominates the fit" not in app.click("Treat -999 as missing").text
    cells = app.click("Full precision").page.locator("tbody tr").nth(1).locator("td")

    kept = (np.delete(column, [*faults]) for column in (time, rate))
    best, covariance = curve_fit(
        lambda t, a, tau, b: a * np.exp(-t / tau) + b, *kept, (800, 200, 0)
    )
    shown = [float(text) for text in cells.all_inner_texts()[1:]]
    assert shown == pytest.approx([best[1], covariance[1, 1] ** 0.5], rel=1e-4)


def reach(app, control, key="Tab"):
    for _ in range(40):
        if control.evaluate("control => control.contains(document.activeElement)"):
            return app.page.keyboard
        app.page.keyboard.press(key)
    raise AssertionError(f"{key} never reached {control}")


def test_the_keyboard_alone_gets_through_every_tab(app):
    page = app.open().page
    keys = reach(app, app.formula_box)
    keys.press("Control+a")
    keys.type("a*x^b\n")
    assert "Not linear" in app.settle().text

    def next_tab():
        reach(app, page.get_by_role("tab", selected=True), "Shift+Tab").press("ArrowRight")
        return app.settle()

    reach(app, page.get_by_role("tab", selected=True))
    reach(next_tab(), page.get_by_role("button", name="Fit anyway")).press("Enter")
    assert "best minimum found" in app.settle().text
    reach(next_tab(), page.get_by_role("button", name="Run descent")).press("Enter")
    assert "This step's update" in app.settle().page.locator("h3, h4, strong").all_inner_texts()
    assert "Held-out error" in next_tab().text
    reach(next_tab(), page.get_by_placeholder("sum(")).type("1/N sum (a x^b - y) x^b\n")
    assert "That is right." in app.settle().text


def test_a_link_gives_a_pupil_the_teachers_page(visit):
    teacher = visit().open(data="paste", data_pasted="t;h\n1;4,9\n2;19,8\n3;44\n4;78,6\n5;122")
    teacher.type_formula("h = g t^n").tab("Fit").click("Fit anyway").click("Français")
    pupil = visit().follow(teacher.page.url.partition("?")[2])
    pages = [one.page.locator('[data-testid="stMain"]').inner_text() for one in (teacher, pupil)]
    assert pages[0] == pages[1]
    assert "Erreur type" in pages[1]
