import pytest

from derive import InputError, parse
from derive.formula.model import Source
from derive.formula.parser import as_model


def roles(model):
    """The parameters, then the columns that the variables and the target read."""
    columns = [model.source(name).column for name in (*model.variables, model.target)]
    return " ".join(map(str, model.parameters)), columns


@pytest.mark.parametrize(
    ("text", "parameters", "columns"),
    [
        ("v = at + b", "a b", ["t", "v"]),
        ("a*x + b*t", "a b t", ["x", "y"]),
        ("N(s) = a*s + x", "a x", ["s", "N"]),
        ("f(x, a, b) = a*x + b", "a b", ["x", "y"]),
        ("z = ax + by", "a b", ["x", "y", "z"]),
        ("f(x, y) = axy", "a", ["x", "y", "z"]),
        ("L/(1 + exp(-k(x - x0)))", "L k x0", ["x", "y"]),
        ("x = x_0 + vt", "x_0 v", ["t", "x"]),
        ("a x_0 + b x_1", "a b", ["x_0", "x_1", "y"]),
        ("ln(p/(1 - p)) = a + bx", "a b", ["x", "p"]),
        ("y = a", "a", ["y"]),
        ("f(x) = a(x - x1)(x - x2)", "a x1 x2", ["x", "y"]),
        ("x = X_m cos(wt)", "X_m w", ["t", "x"]),
    ],
)
def test_without_data(text, parameters, columns):
    assert roles(parse(text)) == (parameters, columns)


@pytest.mark.parametrize(
    ("text", "parameters", "columns"),
    [
        ("price = a*size + b", "a b", [" Size ", " PRICE "]),
        ("prix = a*surface + b", "a b", ["Surface (m²)", "Prix (€)"]),
        ("Prix (€) = a*Surface (m²) + b", "a b", ["Surface (m²)", "Prix (€)"]),
        ("a*size + b", "a b", ["size", "price"]),
        ("y = ax + b", "a b", ["X", "Y"]),
        ("a*x_1 + b*x2", "a b", ["x1", "x_2", "y"]),
        ("y = ax + b", "b", ["a", "x", "y"]),
        ("a*e^2 + b*e^x", "a b", ["e", "x", "y"]),
        ("a*log + b*log(x)", "a b", ["log", "x", "y"]),
        ("a*pi + b*π", "a b", ["pi", "y"]),
        ("price = a*floor area + b*floor", "a b", ["floor area", "floor", "price"]),
        ("y = a*size2 + b*size", "a b", ["size2", "size", "y"]),
        ("y = size0 + b_size*size", "size0 b_size", ["size", "y"]),
        ("y = b0 + b1_size*size", "b0 b1_size", ["size", "y"]),
        ("v = VmaxS/(Km + [S])", "Vmax Km", ["[S] (mM)", "v"]),
        ("lnk = a - b/T", "a b", ["T", "k"]),
        ("C_t = a + b Y_t + u_t", "a b", ["Y", "C"]),
        (r"y = \vec{w} \cdot \vec{x} + b", "w_1 w_2 b", ["u", "v", "y"]),
        ("y = np.dot(X, w) + b", "w_1 w_2 b", ["u", "v", "y"]),
        ("y = x'β + ε", "beta_0 beta_1", ["u", "y"]),
        ("y = rate*date", "rate", ["date", "y"]),
        ("цена = a*площадь", "a", ["площадь", "цена"]),
        ("价格 = a*面积", "a", ["面积", "价格"]),
        ("मूल्य = a*क्षेत्र", "a", ["क्षेत्र", "मूल्य"]),
        (r"τιμή = a\lambda", "a", ["λ (nm)", "τιμή"]),
        ("`*y*` = a*`$x$`", "a", ["$x$", "*y*"]),
        ("a*Sepal.Length", "a", ["Sepal.Length", "y"]),
        ("T = A*exp(-t/tau)", "A tau", ["t", "T"]),
        ("k = A*exp(-Ea/(RT))", "A Ea R", ["T", "k"]),
        ("N(t) = a*t", "a", ["t", "count"]),
        ("a*(x - x1)*(x - x2)", "a x1 x2", ["x", "y"]),
        ("a*x + b*y", "a b", ["x", "y", "z"]),
        ("θ^T x", "theta_0 theta_1 theta_2", ["u", "v", "y"]),
        (r"price = \mathbf{w}^\top\mathbf{x} + b", "w_1 w_2 b", ["size", "age", "price"]),
        (r"Y = X\beta + \epsilon", "beta_0 beta_1", ["x1", "y"]),
    ],
)
def test_with_data(text, parameters, columns):
    assert roles(parse(text, columns=columns)) == (parameters, columns)


@pytest.mark.parametrize(
    ("text", "columns", "says"),
    [
        ("y = a x + b", ["size", "price"], "no column x: replace it with one of the columns size"),
        ("price = a*sise + b", ["size", "price"], "write size"),
        ("price = asize + b", ["size", "price"], "write size"),
        ("price = a*area + b", ["size", "price"], "uses no column"),
        ("prise = a*size", ["size", "price"], "did you mean price?"),
        ("a*size", ["size", "age", "price"], "age and price"),
        ("P = k*v + b*T", ["V", "T", "P"], "write V"),
        ("a*SIZE", ["Size", "size", "y"], "Size and size"),
        ("a*x + b*x2", ["x", "y"], "no column x2"),
        ("y = a*`floor area` + b*x", ["x", "y"], "no column floor area"),
        ("Price = a*price", ["size", "price"], "is the target"),
    ],
)
def test_a_doubtful_name_is_asked_about(text, columns, says):
    with pytest.raises(InputError) as error:
        parse(text, columns=columns)
    assert says in str(error.value)


def test_a_near_match_is_noted():
    model = parse("y = a*Size + b", columns=["size", "B", "y"])
    assert [*map(str, model.notes)] == [
        "Size reads the column “size”.",
        "b is a parameter, not the column B.",
    ]


def test_a_term_that_reads_no_column_is_noted():
    (note,) = parse("y = b0 + b1*size + b2*age", columns=["size", "y"]).notes
    assert str(note) == "No column is called age, so it is a parameter."


def test_a_list_wins_and_settles_the_other_names():
    assert roles(parse("a*u + x", variables=["u"])) == ("a x", ["u", "y"])
    assert roles(parse("θ*u + b", parameters=["θ", "b"])) == ("theta b", ["u", "y"])
    assert roles(parse("ax + b", parameters=["a", "b"], columns=[*"axy"]))[0] == "a b"


@pytest.mark.parametrize("lists", [{"variables": ["u"]}, {"variables": "a", "parameters": "a"}])
def test_a_wrong_list_is_refused(lists):
    with pytest.raises(InputError):
        parse("a*x + b", **lists)


@pytest.mark.parametrize("text", ["y = a x + b", "Y = aX + b", "f(t) = a t + b", "a*x_i + b"])
def test_the_user_picks_x_and_y(text):
    columns, picks = ["n°", "Surface (m²)", "Prix (€)"], {"x": "Surface (m²)", "y": "Prix (€)"}
    assert roles(parse(text, columns=columns, assign=picks)) == ("a b", columns[1:])


def test_picks_can_swap_the_columns_called_x_and_y():
    model = parse("y = a x", columns=["x", "y"], assign={"x": "y", "y": "x"})
    assert roles(model) == ("a", ["y", "x"])


def test_a_model_is_read_again_against_data_with_its_lists():
    assert roles(as_model(parse("p = a*size"), ["size", "p"])) == ("a", ["size", "p"])
    assert roles(as_model(parse("a*x", parameters=["a"]), ["a", "x", "y"])) == ("a", ["x", "y"])


@pytest.mark.parametrize("test", ['Region == "a + b"', "region = 'a + b'", "region == « a + b »"])
def test_a_category_is_a_variable(test):
    model = parse(f"c + d*({test})", columns=["region", "y"])
    (variable,) = model.variables
    assert model.source(variable) == Source("region", "a + b")
    assert model.expression.diff(model.parameters[1]) == variable
