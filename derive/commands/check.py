"""`derive check`: the formula as understood, and its verdict."""

from argparse import Namespace

from derive.algebra.verdict.linearity import check
from derive.algebra.verdict.remarks import as_text, on_roles
from derive.commands.output import Exit
from derive.formula.parser import parse
from derive.formula.text import to_text


def run(options: Namespace) -> Exit:
    model = parse(options.formula, variables=options.variables, parameters=options.parameters)
    verdict = check(model)
    print(f"{to_text(model.response)} = {to_text(model.written)}")
    for sentence in (*on_roles(model), *model.notes, *verdict.sentences()):
        print(as_text(sentence, options.lang))
    return {True: Exit.DONE, False: Exit.NOT_LINEAR, None: Exit.UNDECIDED}[verdict.is_linear]
