"""The data panel in Chromium: every source, its questions, and what survives."""

from pathlib import Path
from urllib.parse import urlsplit

import openpyxl

FILES = Path(__file__).parents[1] / "cases" / "files"


def upload(app, path):
    app.page.locator('input[type="file"]').set_input_files(path)
    app.page.wait_for_timeout(700)
    return app.settle()


def paste(app, text):
    box = app.page.locator('[data-testid="stSidebar"] textarea')
    box.fill(text)
    box.press("Control+Enter")
    return app.settle()


def choose(app, label, option):
    box = app.page.get_by_test_id("stSelectbox").filter(has_text=label)
    box.get_by_role("combobox").click()
    app.page.get_by_role("option", name=option, exact=True).click()
    return app.settle()


def reopened(app, visit):
    return visit().follow(urlsplit(app.page.evaluate("location.href")).query)


def test_an_upload_outlasts_errors_other_sources_and_languages(app):
    upload(app.open(data="file"), FILES / "title-and-total.csv")
    assert "8 rows, 2 columns" in app.text and "Left out row 14" in app.text
    assert "does not travel" in app.text
    app.type_formula("a*x +").type_formula("y = a x + b").click("Paste").click("File")
    assert "title-and-total.csv" in app.text and "8 rows, 2 columns" in app.text
    assert "4282702" in app.click("Français").text


def test_a_question_holds_the_page_and_its_answer_travels(app, visit):
    paste(app.open(data="paste"), "size\tprice\n1\t1,234\n2\t2,345\n3\t3,512\n")
    assert "say which" in app.text and not app.page.get_by_role("tab").count()
    app.click("Decimal comma, as in 1.234,5")
    assert "3 rows, 2 columns" in app.text and app.page.get_by_role("tab").count()
    assert "3 rows, 2 columns" in reopened(app, visit).text
    assert "say which" in paste(app, "size\tprice\n1\t7,234\n2\t8,345\n").text


def test_a_missing_code_and_the_columns_can_be_chosen(app):
    text = "![a](//x/y.png),b,c\n1,2,-999\n2,4,5\n3,7,6\n4,8,9\n"
    app.open(data="paste", data_pasted=text, tab="fit")
    assert "holds -999" in app.text
    app.click("Treat -999 as missing")
    assert "holds -999" not in app.text
    choose(app, "x reads", "b")
    assert "x%3Db" in app.page.evaluate("location.href")


def test_a_sheet_can_be_chosen(app, tmp_path):
    book = openpyxl.Workbook()
    for sheet, n in ((book.active, 3), (book.create_sheet("Second"), 4)):
        for row in [("u", "v"), *((k, k * k) for k in range(n))]:
            sheet.append(row)
    book.save(tmp_path / "two.xlsx")
    upload(app.open(data="file"), tmp_path / "two.xlsx")
    assert "choose one" in app.text
    assert "4 rows, 2 columns" in choose(app, "Sheet", "Second").text


def test_a_typed_table_is_edited_kept_and_carried(app, visit):
    app.open(data="type")
    for row, value in ((1, "7"), (2, "8")):
        box = app.page.get_by_test_id("stSidebar").locator("canvas").first.bounding_box()
        app.page.mouse.dblclick(box["x"] + box["width"] - 50, box["y"] + 35 * row + 17, delay=50)
        app.page.locator("#portal textarea").fill(value)
        app.page.keyboard.press("Enter")
        app.settle()
    names = app.page.get_by_label("Column names, with commas between")
    names.fill("time, height")
    names.press("Enter")
    app.settle().click("Example").click("Type")
    assert "time%2Cheight%0A1%2C7%0A2%2C8%0A3%2C5" in app.page.evaluate("location.href")
    assert "3 rows, 2 columns" in reopened(app, visit).text
