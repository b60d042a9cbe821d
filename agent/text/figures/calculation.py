"""Arithmetic and unit conversion over figures that the evidence holds."""

import ast
import re
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal

from twosource.agent.text.figures.figure import Figure
from twosource.agent.text.figures.headers import framed
from twosource.agent.text.figures.numerals import plain
from twosource.agent.text.figures.units import SUFFIXES, convert, dimension, same_unit
from twosource.agent.text.figures.vocabulary import CURRENCIES

_MAX_LENGTH = 200
_MAX_VALUE = Decimal("1e21")
_CONSTANTS = frozenset({4, 7, 12, 24, 52, 60, 100, 365})
_SYMBOLS = {ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "÷"}
_SIGNS = {"$": "$", "¥": "¥", "EUR": "€", "GBP": "£", "INR": "₹"}
_GROUPING = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_CONVERSION = re.compile(r"(-?\d+(?:\.\d+)?) ?([^\d\s.].*?) (?:to|in|into) (.+)")


@dataclass(frozen=True, slots=True)
class Calculation:
    text: str
    formula: str
    value: Decimal


@dataclass(frozen=True, slots=True)
class _Term:
    value: Decimal
    formula: str
    unit: str = ""
    cited: bool = True  # false for a number that the evidence lacks
    terms: int = 1  # how many were summed
    ratio: bool = False


def calculate(expression: str, evidence: str) -> Calculation:
    """Work out "49 * 12" or "20310 ft to m". Raises ValueError with the reason it cannot."""
    if len(expression) > _MAX_LENGTH:
        raise ValueError(f"The expression is longer than {_MAX_LENGTH} characters.")
    source = _GROUPING.sub("", " ".join(plain(expression).split()))
    held = [f for f in framed(evidence) if f.kind != "time" and not f.implied]
    if conversion := _CONVERSION.fullmatch(source):
        term = _convert(Decimal(conversion[1]), _unit(conversion[2]), _unit(conversion[3]), held)
    else:
        term = _arithmetic(source.translate(str.maketrans("×x÷", "**/", "$€£")), held)
    if abs(term.value) >= _MAX_VALUE:
        raise ValueError("The result is too large.")
    return Calculation(_format(term.value, term.unit), term.formula, term.value)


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
    return _Term(convert(value, source, target), f"{value:,f} {source} → {target}", target)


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
        return replace(term, formula=f"{left.formula} {symbol} {right.formula}")
    literal = ast.get_source_segment(source, node) or ""
    if not re.fullmatch(r"-?(?:\d+\.?\d*|\.\d+)", literal):
        raise ValueError(f"{literal!r} is not a plain number.")
    return _operand(Decimal(literal), held)


def _is_sum(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def _operand(value: Decimal, held: list[Figure]) -> _Term:
    if units := {figure.unit for figure in held if value in figure.values and not figure.days}:
        units.discard("")
        return _Term(value, f"{value:,f}", units.pop() if len(units) == 1 else "")
    if any(value in f.values or any(value == d.year != 0 for d in f.days) for f in held):
        return _Term(value, f"{value:f}")
    if any(figure.unit == "%" and value * 100 in figure.values for figure in held):
        return _Term(value, f"{value:f}", ratio=True)
    return _Term(value, f"{value:,f}", cited=False)


def _add(left: _Term, symbol: str, right: _Term) -> _Term:
    for term, other in ((left, right), (right, left)):
        if not term.cited and not (term.value == 1 and other.ratio):  # as in 1 + 19 / 100
            raise ValueError(f"{term.formula} is not in the evidence.")
    if left.unit and right.unit and not same_unit(left.unit, right.unit):
        raise ValueError(f"{left.unit} and {right.unit} are different units.")
    value = left.value + right.value if symbol == "+" else left.value - right.value
    unit = left.unit or right.unit
    return _Term(
        value, "", "pp" if (unit, symbol) == ("%", "−") else unit,
        terms=left.terms + right.terms, ratio=left.ratio or right.ratio,
    )  # fmt: skip


def _multiply(left: _Term, symbol: str, right: _Term) -> _Term:
    for term, other in ((left, right), (right, left)):
        factor = term is right or symbol == "×"
        constant = term.value in _CONSTANTS or term.value == other.terms > 1
        if not term.cited and not (factor and constant and other.cited):
            raise ValueError(f"{term.formula} is not in the evidence.")
    if symbol == "×":
        if any(
            a.ratio and not a.unit and b.value == 100 for a, b in ((left, right), (right, left))
        ):
            return _Term(left.value * right.value, "", "%")
        units = [t.unit for t in (left, right) if t.unit]
        if len(units) == 2:  # a price for 12 months, or 20% of it, is still a price
            units = [unit for unit in units if unit != "%" and dimension(unit) != "time"]
        return _Term(left.value * right.value, "", units[0] if len(units) == 1 else "")
    if not right.value:
        raise ValueError("The expression divides by zero.")
    share = left.unit == "%" and right.value == 100
    ratio = share or (right.cited and left.unit == right.unit)
    per_period = dimension(right.unit) == "time" and left.unit in CURRENCIES
    keeps_unit = not ratio and (not right.unit or per_period)
    return _Term(left.value / right.value, "", left.unit if keeps_unit else "", ratio=ratio)


def _format(value: Decimal, unit: str) -> str:
    """Two decimals, or three significant digits for a value below one."""
    places = min(max(2, 2 - value.adjusted()), 20)
    rounded = abs(value).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP).normalize()
    cents = unit in _SIGNS and rounded.as_tuple().exponent == -1
    digits = f"{rounded:,.2f}" if cents else f"{rounded:,f}"
    sign = "-" if value < 0 else ""
    if unit in _SIGNS:
        return f"{sign}{_SIGNS[unit]}{digits}"
    return f"{sign}{digits}{unit if unit in ('', '%') else ' ' + unit}"
