"""Make a product linear by taking its logarithm: y = a·xᵇ gives log y = log a + b·log x."""

from sympy import Add, Expr, Mul, log

from derive.algebra.verdict.expansion import MAX_HEIGHT, height
from derive.algebra.verdict.remarks import name_list
from derive.algebra.verdict.substitution import Substitution, linearised
from derive.formula.model import Model
from derive.messages import Message, say


class LogForm(Substitution):
    """A substitution whose model is for the logarithm of the left side."""

    @property
    def caveat(self) -> Message:
        return say(
            "It needs positive data, and it minimises a different cost, the errors in "
            "{logarithm}, so its answer differs from the direct fit's.",
            logarithm=self.model.response,
        )

    @property
    def message(self) -> Message:
        if not self.equations:
            return say("Linear after a logarithm.")
        equations, conditions = name_list(self.equations), name_list(self.conditions)
        if not conditions:
            return say("Linear after a logarithm, with {equations}.", equations=equations)
        return say(
            "Linear after a logarithm, with {equations}, on condition that {conditions}.",
            equations=equations,
            conditions=conditions,
        )


def find_log_form(model: Model) -> LogForm | None:
    if model.expression.is_Add or height(model.expression) > MAX_HEIGHT:
        return None
    constant, rest = model.expression.as_independent(*model.variables, as_Add=False)
    if constant.is_negative:
        return None
    logarithm = _log(constant) + Add(*map(_log, Mul.make_args(rest)))
    found = linearised(model, log(model.response), logarithm)
    return found and LogForm(model, *found)


def _log(factor: Expr) -> Expr:
    base, exponent = factor.as_base_exp()
    # An even power may hide a negative base.
    return log(factor) if exponent.is_even else exponent * log(base)
