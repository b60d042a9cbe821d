"""Arithmetic and unit conversion over figures that are quoted or given."""

import ast
import re
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal

from twosource.agent.text.figures.figure import Figure
from twosource.agent.text.figures.headers import framed
from twosource.agent.text.figures.numerals import plain
from twosource.agent.text.figures.units import SUFFIXES, convert, dimension, same_unit

_MAX_LENGTH = 200
_MAX_VALUE = Decimal("1e21")
CONSTANTS = frozenset({2, 3, 4, 5, 7, 10, 12, 24, 30, 52, 60, 100, 365, 1000})  # only as factors
_SYMBOLS = {ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "÷"}
_GROUPING = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_CONVERSION = re.compile(r"(-?\d+(?:\.\d+)?) ?([^\d\s.].*?) (?:to|in|into) (.+)")


@dataclass(frozen=True, slots=True)
class Calculation:
    text: str  # the bare number
    formula: str
    value: Decimal  # rounded like the text
    inputs: tuple[Decimal, ...]  # those that the evidence holds
    units: frozenset[str]  # the inputs', or a conversion's target
    is_conversion: bool

    def allows(self, shown: Figure) -> bool:
        """Tell whether the result may have a figure's unit. A currency must be an input's."""
        is_bound = self.is_conversion or shown.kind == "money"
        return not (is_bound and shown.unit) or any(same_unit(shown.unit, u) for u in self.units)


@dataclass(frozen=True, slots=True)
class _Term:
    value: Decimal
    formula: str
    units: frozenset[str] = frozenset({""})  # each that it may have; "" is none
    inputs: tuple[Decimal, ...] = ()
    has_origin: bool = True  # false for a number that is neither quoted nor given
    terms: int = 1  # how many were summed


def calculate(expression: str, evidence: str, given: str = "", digits: int = 0) -> Calculation:
    """Work out "49 * 12" or "20310 ft to m". Raises ValueError with the reason it cannot.

    With `digits`, a fraction is kept only as far as that many significant digits reach.
    """
    if len(expression) > _MAX_LENGTH:
        raise ValueError(f"The expression is longer than {_MAX_LENGTH} characters.")
    source = _GROUPING.sub("", " ".join(plain(expression).split()))
    quoted = _usable(evidence)
    held = quoted + _usable(given)
    if conversion := _CONVERSION.fullmatch(source):
        term = _convert(Decimal(conversion[1]), _unit(conversion[2]), _unit(conversion[3]), held)
    else:
        term = _arithmetic(source.translate(str.maketrans("×x÷", "**/", "$€£")), held)
    if abs(term.value) >= _MAX_VALUE:
        raise ValueError("The result is too large.")
    value = _rounded(term.value, digits)
    used = [figure for figure in held if set(figure.values) & set(term.inputs)]
    is_price = any(figure.kind == "money" for figure in used) and _divides_evenly(term.value)
    cents = is_price and not digits and value.as_tuple().exponent == -1
    return Calculation(
        text=f"{value:,.2f}" if cents else f"{value:,f}",
        formula=term.formula,
        value=value,
        inputs=tuple(each for each in term.inputs if any(each in f.values for f in quoted)),
        units=term.units if conversion else frozenset(figure.unit for figure in used),
        is_conversion=bool(conversion),
    )


def _usable(text: str) -> list[Figure]:
    return [figure for figure in framed(text) if figure.kind != "time" and not figure.implied]


def _unit(name: str) -> str:
    name = {"C": "°C", "F": "°F", "K": "kelvin", "in": "inch", "s": "seconds"}.get(name, name)
    unit, end = SUFFIXES.after(name, 0)
    if end < len(name) or not dimension(unit):
        raise ValueError(f"{name!r} is not a unit that can be converted.")
    return unit


def _convert(value: Decimal, source: str, target: str, held: list[Figure]) -> _Term:
    if dimension(source) != dimension(target):
        raise ValueError(f"{source} cannot be converted to {target}.")
    if not any(value in f.values and same_unit(f.unit, source) for f in held):
        raise ValueError(f"{value:,f} {source} is not in the evidence.")
    formula = f"{value:,f} {source} → {target}"
    return _Term(convert(value, source, target), formula, frozenset({target}), (value,))


def _arithmetic(source: str, held: list[Figure]) -> _Term:
    unreadable = ValueError("Use only plain numbers, brackets and + - * /, or '5 km to mi'.")
    if not re.fullmatch(r"[\d.+\-*/() ]+", source) or re.search(r"\*\*|//|\.\.", source):
        raise unreadable
    try:
        tree = ast.parse(source.strip(), mode="eval").body
    except SyntaxError:
        raise unreadable from None
    if not isinstance(tree, ast.BinOp):
        raise ValueError("The expression calculates nothing.")
    return _evaluate(tree, source.strip(), held)


def _evaluate(node: ast.expr, source: str, held: list[Figure]) -> _Term:
    if isinstance(node, ast.BinOp):
        symbol = _SYMBOLS[type(node.op)]
        left, right = (_evaluate(side, source, held) for side in (node.left, node.right))
        if symbol in "×÷" and _is_sum(node.left):
            left = replace(left, formula=f"({left.formula})")
        if symbol != "+" and (_is_sum(node.right) or (symbol == "÷" and " " in right.formula)):
            right = replace(right, formula=f"({right.formula})")
        term = _add(left, symbol, right) if symbol in "+−" else _multiply(left, symbol, right)
        formula = f"{left.formula} {symbol} {right.formula}"
        return replace(term, formula=formula, inputs=left.inputs + right.inputs)
    literal = ast.get_source_segment(source, node) or ""
    if not re.fullmatch(r"-?(?:\d+\.?\d*|\.\d+)", literal):
        raise ValueError(f"{literal!r} is not a plain number.")
    return _operand(Decimal(literal), held)


def _is_sum(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def _operand(value: Decimal, held: list[Figure]) -> _Term:
    if units := frozenset(f.unit for f in held if value in f.values and not f.days):
        return _Term(value, f"{value:,f}", units, (value,))
    if any(value in f.values or any(value == d.year != 0 for d in f.days) for f in held):
        return _Term(value, f"{value:f}", inputs=(value,))
    for share in (value, abs(value - 1)):  # 0.19 or 1.19 for 19%, and 0.81 for 19% off
        if any(figure.unit == "%" and share * 100 in figure.values for figure in held):
            return _Term(value, f"{value:f}", inputs=(share * 100,))
    return _Term(value, f"{value:,f}", has_origin=False)


def _add(left: _Term, symbol: str, right: _Term) -> _Term:
    for term, other in ((left, right), (right, left)):
        is_whole = term.value == 1 and other.has_origin and other.value % 1 != 0  # 1 + 19 / 100
        if not term.has_origin and not is_whole:
            raise ValueError(f"{term.formula} is not in the evidence.")
    pairs = [(a, b) for a in left.units for b in right.units if not a or not b or same_unit(a, b)]
    if not pairs:
        raise ValueError(f"{min(left.units)} and {min(right.units)} are different units.")
    value = left.value + right.value if symbol == "+" else left.value - right.value
    return _Term(value, "", frozenset(a or b for a, b in pairs), terms=left.terms + right.terms)


def _multiply(left: _Term, symbol: str, right: _Term) -> _Term:
    for term, other in ((left, right), (right, left)):
        is_factor = term is right or symbol == "×"
        is_constant = term.value in CONSTANTS or term.value == other.terms > 1
        if not term.has_origin and not (is_factor and is_constant and other.has_origin):
            raise ValueError(f"{term.formula} is not in the evidence.")
    if symbol == "÷" and not right.value:
        raise ValueError("The expression divides by zero.")
    return _Term(left.value * right.value if symbol == "×" else left.value / right.value, "")


def _divides_evenly(value: Decimal) -> bool:
    return value * 100 % 1 == 0


def _rounded(value: Decimal, digits: int) -> Decimal:
    """Keep an exact result's cents. Round any other to three digits, or to a whole number."""
    places = min(max((digits or 3) - 1 - value.adjusted(), 0), 20)
    places = 2 if _divides_evenly(value) and not digits else places
    return value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP).normalize() + 0
