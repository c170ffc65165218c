"""The code's sentences, and `make catalogue`, which brings the translations in step with them."""

from babel.messages import Catalog, extract, pofile

from derive.messages import LOCALES

KEYWORDS = {"say": None, "tr": None, "say_count": (1, 2)}


def sentences():
    template = Catalog()
    for file, _, message, _, _ in extract.extract_from_dir(LOCALES.parent, keywords=KEYWORDS):
        template.add(message, locations=[(file, None)])
    return template


def translations(lang):
    with (LOCALES / f"{lang}.po").open("rb") as source:
        return pofile.read_po(source)


def save(catalogue):
    with (LOCALES / f"{catalogue.locale}.po").open("wb") as target:
        pofile.write_po(target, catalogue, width=0, ignore_obsolete=True, sort_by_file=True)


if __name__ == "__main__":
    for path in LOCALES.glob("*.po"):
        catalogue = translations(path.stem)
        catalogue.update(sentences(), no_fuzzy_matching=True, update_creation_date=False)
        save(catalogue)
