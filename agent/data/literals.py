"""The numbers that a program may print without having read them from the data."""

import ast
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

NUMBER = re.compile(r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d+)?")
PASSES_ON = {"print", "format", "write", "str", "dict", "DataFrame", "Series", "append"}
ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}


class _Flow(NamedTuple):
    """What an expression's value comes from."""

    from_data: bool = False
    literals: frozenset[float] = frozenset()


def numbers_in(text: str) -> list[float]:
    return [float(number.replace(",", "")) for number in NUMBER.findall(text)]


def printed_literals(source: str, tables: Iterable[str]) -> set[float] | None:
    """None if nothing that it prints comes from a table.

    A literal that only steers the work, such as the 2 of `round(x, 2)`, is not among them.
    """
    tracer = _Tracer(tables)
    tracer.visit(ast.parse(source))
    return set(tracer.printed.literals) if tracer.printed.from_data else None


def _merged(flows: Iterable[_Flow]) -> _Flow:
    each = list(flows)
    literals = frozenset(value for flow in each for value in flow.literals)
    return _Flow(any(flow.from_data for flow in each), literals)


class _Tracer(ast.NodeVisitor):
    def __init__(self, tables: Iterable[str]) -> None:
        self.names = dict.fromkeys(tables, _Flow(from_data=True))
        self.printed = _Flow()
        self._defined: set[str] = set()
        self._loops_over_data = False

    def visit_For(self, node: ast.For) -> None:
        outer = self._loops_over_data
        self._loops_over_data = outer or self._flow(node.iter).from_data
        self.generic_visit(node)
        self._loops_over_data = outer

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        """`n += 1` in a loop over the data is a count."""
        if self._loops_over_data and ast.unparse(node.value) == "1":
            self._assign(node.target, _Flow(True, self._flow(node.target).literals - {0}), False)
        else:
            self.generic_visit(node)

    def generic_visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.expr):
            flow = self._flow(node)
            if isinstance(node, ast.Call):  # `rows.append(42)` changes `rows`
                self._assign(node.func, flow if flow.literals else _Flow(flow.from_data))
        elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value:
            flow = self._flow(node.value)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self._assign(target, flow, adds=isinstance(node, ast.AugAssign))
        else:
            if isinstance(node, ast.For):
                self._assign(node.target, self._flow(node.iter), adds=False)
            elif isinstance(node, ast.FunctionDef):  # what it is given or returns is not followed
                self._defined.add(node.name)
                self.names |= {each.arg: _Flow(from_data=True) for each in node.args.args}
                returns = (each for each in ast.walk(node) if isinstance(each, ast.Return))
                self.names[node.name] = _merged(self._flow(r.value) for r in returns if r.value)
            super().generic_visit(node)

    def _assign(self, target: ast.expr, flow: _Flow, adds: bool = True) -> None:
        if isinstance(target, ast.Name):
            before = self.names.get(target.id, _Flow()) if adds else _Flow()
            if target.id not in PASSES_ON:
                self.names[target.id] = _merged([before, flow])
        elif isinstance(target, ast.Tuple | ast.List):
            for element in target.elts:
                self._assign(element, flow, adds)
        elif isinstance(target, ast.Attribute | ast.Subscript):
            self._assign(target.value, flow)

    def _flow(self, node: ast.AST) -> _Flow:
        match node:
            case ast.Constant(value=str(text)):
                return _Flow(literals=frozenset(numbers_in(text)))
            case ast.Constant(value=int(number) | float(number)) if abs(number) < 1e300:
                return _Flow(
                    literals=frozenset() if isinstance(number, bool) else frozenset([number])
                )
            case ast.Name(id=name):
                return self.names.get(name, _Flow())
            case ast.Subscript(value=value) | ast.FormattedValue(value=value):
                return self._flow(value)
            case ast.Compare():
                return _Flow(self._children(node).from_data)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Call():
                return self._call(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                for loop in node.generators:
                    self._assign(loop.target, self._flow(loop.iter), adds=False)
        return self._children(node)

    def _children(self, node: ast.AST) -> _Flow:
        return _merged(map(self._flow, ast.iter_child_nodes(node)))

    def _arithmetic(self, node: ast.BinOp) -> _Flow:
        left, right = self._flow(node.left), self._flow(node.right)
        sides = [side for side in (left, right) if side.from_data]
        if sides and not isinstance(node.op, ast.Add | ast.Sub):
            return _merged(sides)  # the 100 of `share * 100` is only a factor
        work, results = ARITHMETIC.get(type(node.op)), set()
        if work and len(left.literals) * len(right.literals) <= 100:
            results = {work(a, b) for a in left.literals for b in right.literals if b}
        return _merged([left, right, _Flow(literals=frozenset(results))])

    def _call(self, node: ast.Call) -> _Flow:
        name = node.func.id if isinstance(node.func, ast.Name) else getattr(node.func, "attr", "")
        parts = [self._flow(each) for each in (node.func, *node.args, *node.keywords)]
        flow = _merged(parts)
        if name in ("print", "write") or name in self._defined:
            self.printed = _merged([self.printed, flow])
        if flow.from_data and name not in PASSES_ON:
            return _merged(part for part in parts if part.from_data)
        if name == "sum":
            return _Flow(flow.from_data, flow.literals | {sum(flow.literals)})
        return flow
