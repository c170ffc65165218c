import re
from string import Formatter

import pytest
from sympy import Symbol

import derive
from derive.messages import LANGUAGES, Markup, escape_markdown, say, say_count
from tests.catalogue import sentences, translations

TRANSLATED = [lang for lang in LANGUAGES if lang != "en"]


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def fields(template):
    braces = {(name, spec) for _, name, spec, _ in Formatter().parse(template) if name}
    return braces | set(re.findall(r"%(?:\(\w+\))?[sr]\b", template))


@pytest.mark.parametrize("lang", TRANSLATED)
def test_every_sentence_is_translated_with_its_fields(lang):
    catalogue = translations(lang)
    assert {m.id for m in sentences()} == {m.id for m in catalogue}, "Run make catalogue."
    for message in list(catalogue)[1:]:
        assert not message.fuzzy
        for english, translated in zip(forms(message.id), forms(message.string), strict=True):
            assert translated, english
            assert fields(translated) - {("n", "")} == fields(english) - {("n", "")}, english


def test_one_message_renders_in_either_language():
    message = say("{values} {value}", values=[1200, "b", Symbol("c") ** 2], value=0.25)
    assert message.render() == "1,200, b and c^2 0.25"
    assert message.render("fr") == "1\N{NARROW NO-BREAK SPACE}200, b et c^2 0,25"


def test_zero_is_singular_in_french_alone():
    none = say_count("{n} row", "{n} rows", 0)
    assert (none.render(), none.render("fr")) == ("0 rows", "0 ligne")


def test_a_value_is_neither_a_template_nor_markup():
    message = say("{name}", name="{0} *a*\n![b](c) $d$")
    assert message.render(markup=Markup(escape_markdown)) == r"{0} \*a\* !\[b\](c) \$d\$"


def test_an_unknown_language_is_refused():
    with pytest.raises(derive.InputError, match="en and fr"):
        derive.explain("ax+b", lang="../de")
