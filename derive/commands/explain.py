"""`derive explain`: the derivation as Markdown or LaTeX."""

from argparse import Namespace

import derive
from derive.commands.output import Exit, kind_of, save


def run(options: Namespace) -> Exit:
    kind = kind_of(options.output, ("md", "tex")) if options.output else "md"
    model = derive.parse(
        options.formula, variables=options.variables, parameters=options.parameters
    )
    lang, cost = options.lang, options.cost
    if options.exercises:
        text = derive.document(model, format=kind, sheet=True, lang=lang, cost=cost)
    else:
        lesson = derive.explain(model, lang=lang, cost=cost, every_step=not options.brief)
        text = lesson.to_latex() if kind == "tex" else lesson.to_markdown()
    if options.output:
        save(options.output, text)
    else:
        print(text, end="")
    return Exit.DONE
