"""Research methods as files, in the `skill-graph/1` format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from twosource.skills.loader import Skill

MOST_WORKERS = 24
MOST_RETRIES = 2
SHAPE = "input → orchestrator → workers → verifier → synthesizer"

Kind = Literal["input", "orchestrator", "worker", "verifier", "synthesizer"]
Names = Annotated[
    list[str],
    BeforeValidator(lambda value: re.split(r"\s*,\s*", value) if isinstance(value, str) else value),
]

_SECTION = re.compile(r"^##\s*@node:\s*(\S+)[ \t]*$", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\{\{\s*(.*?)\s*\}\}")
_ORDER: tuple[Kind, ...] = ("input", "orchestrator", "worker", "verifier", "synthesizer")


class GraphError(Exception):
    """The message names the file and the place in it."""


class Node(BaseModel, frozen=True, coerce_numbers_to_str=True):
    id: str
    type: Kind
    label: str = ""
    model: str | None = None
    tools: Names | None = None  # None allows all that read
    gate: str = ""
    on_fail: str = ""
    max_retries: int = 1
    prompt: str = ""

    @property
    def tier(self) -> Literal["fast", "strong"]:
        if self.model in (None, "inherit"):
            return "fast" if self.type == "worker" else "strong"
        return "fast" if re.search("fast|haiku", str(self.model), re.IGNORECASE) else "strong"

    @property
    def retries(self) -> int:
        return min(max(self.max_retries, 0), MOST_RETRIES) if self.on_fail == "retry" else 0


class _Edge(BaseModel):
    sources: Names = Field(alias="from")
    to: Names


class _Topology(BaseModel):
    nodes: list[Node]
    edges: list[_Edge]


@dataclass(frozen=True)
class Graph:
    input: Node
    orchestrator: Node
    workers: tuple[Node, ...]
    verifier: Node
    synthesizer: Node

    def prompt(self, node: Node, goal: str, tasks: Mapping[str, str] | None = None) -> str:
        """A node's prompt, filled in. Findings are not pasted in: the engine lists them itself."""
        values = self.values(node, goal, tasks or {})
        return _PLACEHOLDER.sub(lambda found: values[found[1]], node.prompt)

    def values(self, node: Node, goal: str, tasks: Mapping[str, str]) -> dict[str, str]:
        """The placeholders that a node may use, which are those of the nodes before it."""
        outputs = {"goal": goal, self.input.id: goal}
        stage, keys = _ORDER.index(node.type), {}
        if stage >= _ORDER.index("worker"):
            keys = {f"{self.orchestrator.id}.{w.id}": tasks.get(w.id, goal) for w in self.workers}
            own = [tasks.get(node.id, goal)] if node.type == "worker" else tasks.values()
            outputs[self.orchestrator.id] = "\n".join(own)
        if stage >= _ORDER.index("verifier"):
            outputs |= dict.fromkeys(["workers", *(w.id for w in self.workers)], "(the findings)")
        if node.type == "synthesizer":
            outputs[self.verifier.id] = "(the findings)"
        return keys | outputs | {f"{name}.output": value for name, value in outputs.items()}


def parse(skill: Skill) -> Graph:
    try:
        topology = _topology(skill)
        graph = _graph(_with_prompts(topology.nodes, skill.body))
        _check_edges(graph, topology)
        _check_placeholders(graph)
    except GraphError as error:
        raise GraphError(f"{skill.path.name}: {error}.") from None
    return graph


def _topology(skill: Skill) -> _Topology:
    try:
        return _Topology.model_validate(skill.meta.get("topology"))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        given = f", not {first['input']!r}" if isinstance(first["input"], str) else ""
        reason = first["msg"] if first["loc"] else "It needs nodes and edges"
        raise GraphError(f"topology{place}: {reason}{given}") from None


def _with_prompts(nodes: list[Node], body: str) -> list[Node]:
    parts = _SECTION.split(body)[1:]
    prompts = dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
    ids = [node.id for node in nodes]
    for name in prompts.keys() - set(ids):
        raise GraphError(f"the section “## @node: {name}” names an unknown node")
    for name in (name for name in ids if ids.count(name) > 1):
        raise GraphError(f"topology.nodes: the id {name} is used twice")
    return [node.model_copy(update={"prompt": prompts.get(node.id, "")}) for node in nodes]


def _graph(nodes: list[Node]) -> Graph:
    found = {kind: [node for node in nodes if node.type == kind] for kind in _ORDER}
    for kind, each in found.items():
        most = MOST_WORKERS if kind == "worker" else 1
        if not 1 <= len(each) <= most:
            raise GraphError(
                f"topology.nodes has {len(each)} of type {kind}, but the shape must be {SHAPE}"
                f" (at most {MOST_WORKERS} workers)"
            )
    return Graph(
        found["input"][0],
        found["orchestrator"][0],
        tuple(found["worker"]),
        found["verifier"][0],
        found["synthesizer"][0],
    )


def _check_edges(graph: Graph, topology: _Topology) -> None:
    expected = [
        (graph.input.id, graph.orchestrator.id),
        *((graph.orchestrator.id, worker.id) for worker in graph.workers),
        *((worker.id, graph.verifier.id) for worker in graph.workers),
        (graph.verifier.id, graph.synthesizer.id),
    ]
    known, drawn = {node.id for node in topology.nodes}, set()
    for number, edge in enumerate(topology.edges):
        for name in (name for name in edge.sources + edge.to if name not in known):
            raise GraphError(f"topology.edges[{number}] names the unknown node {name}")
        for pair in ((source, target) for source in edge.sources for target in edge.to):
            if pair not in expected:
                raise GraphError(f"topology.edges[{number}]: {' → '.join(pair)} is not in {SHAPE}")
            drawn.add(pair)
    for pair in (pair for pair in expected if pair not in drawn):
        raise GraphError(f"topology.edges lacks {' → '.join(pair)}")


def _check_placeholders(graph: Graph) -> None:
    for node in (graph.orchestrator, *graph.workers, graph.verifier, graph.synthesizer):
        for name in set(_PLACEHOLDER.findall(node.prompt)) - graph.values(node, "", {}).keys():
            raise GraphError(f"“## @node: {node.id}” has the unknown placeholder {{{{{name}}}}}")
