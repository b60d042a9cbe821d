import pytest

from twosource.agent.text.figures import calculate

FACTS = "Pro is $49, Team is $70 or €65. Tax is 19%. The peak is 20,310 feet and -40 °F."


@pytest.mark.parametrize(
    ("expression", "text", "formula"),
    [
        ("49 * 12", "588", "49 × 12"),
        ("(49 + 70) / 2", "59.50", "(49 + 70) ÷ 2"),
        ("(70 - 49) / 49 * 100", "42.9", "(70 − 49) ÷ 49 × 100"),
        ("49 * (1 + 19 / 100)", "58.31", "49 × (1 + 19 ÷ 100)"),
        ("20310 ft to m", "6,190", "20,310 ft → m"),
        ("-40 F to C", "-40", "-40 °F → °C"),
    ],
)
def test_calculates(expression, text, formula):
    result = calculate(expression, FACTS)
    assert (result.text, result.formula) == (text, formula)


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("49 * 13", "13 is not in"),
        ("49 + 12", "12 is not in"),
        ("12 * 100", "12 is not in"),
        ("49 + 65", "different units"),
        ("49 / (70 - 70)", "zero"),
        ("49 ** 70", "plain numbers"),
        ("abs(49)", "plain numbers"),
        ("49", "nothing"),
        ("20310 m to ft", "not in the evidence"),
        ("20310 ft to kg", "cannot be converted"),
        ("*".join(["20310"] * 9), "too large"),
        ("49+" * 99, "longer"),
    ],
)
def test_refuses_a_calculation_with_the_reason(expression, reason):
    with pytest.raises(ValueError, match=reason):
        calculate(expression, FACTS)


@pytest.mark.parametrize(
    ("expression", "given", "text"),
    [
        ("49 * 13", "We are 13 people.", "637"),
        ("49 * 13 * 12", "a 13-person team", "7,644"),
        ("49 * 13", "thirteen people", "637"),
        ("49 * 13", "Wir sind dreizehn Leute.", "637"),
        ("1500 - 49 * 12", "We have $1,500.", "912"),
    ],
)
def test_given_figures_may_be_used_and_are_no_quoted_input(expression, given, text):
    result = calculate(expression, FACTS, given)
    assert (result.text, result.inputs) == (text, (49,))
