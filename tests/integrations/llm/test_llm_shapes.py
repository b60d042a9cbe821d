from typing import Literal

import pytest
from pydantic import BaseModel, Field

from standins.model import check_schema
from twosource.integrations.llm.shapes import instruction, parse, shape_of


class Item(BaseModel):
    title: str = Field(max_length=40, description="As printed.")
    kind: Literal["fact", "view"] = "fact"


class Page(BaseModel):
    """What a page says."""

    items: list[Item] = Field([], max_length=3)
    best: Item | None = None


class Tree(BaseModel):
    children: list["Tree"]


class Bag(BaseModel):
    things: dict[str, int]


GOOD = '{"items": [{"title": "a } </think> b"}]}'


def test_the_schema_is_strict_and_keeps_a_field_named_title():
    shape = shape_of(Page)
    check_schema(shape.json_schema)
    assert (shape.name, shape.description) == ("Page", "What a page says.")
    title = shape.json_schema["properties"]["items"]["items"]["properties"]["title"]
    assert title == {"type": "string", "description": "As printed."}
    assert instruction(shape_of(Item)).endswith(
        '{"title": string (As printed), "kind": "fact"|"view"}'
    )


@pytest.mark.parametrize("model", [Tree, Bag])
def test_a_model_with_no_strict_form_is_a_bug(model):
    with pytest.raises(TypeError):
        shape_of(model)


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        f'<think>Maybe {{"items": []}} or {{</think>\n```json\n{GOOD}\n```',
        f'Maybe {{"items": []}}</think>{GOOD}',
        f'The form is {{"items": [...]}}, so: {GOOD} Hope that {{helps}} {{}}.',
        f"Here it is: {GOOD}",
    ],
)
def test_the_object_is_found(text):
    assert parse(text, Page).items == [Item(title="a } </think> b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("I found nothing.", "keys items, best"),
        ('{"other": 1}', "keys items, best"),
        ('<think>{"items": []}', "keys items, best"),
        ('{"items": [{"title": "a"}, {"title": "b', "incomplete"),
        ('{"items": [{"title": "a",}, {"title": "b"}]}', "invalid"),
        ('{"items": [{"kind": "fact"}]}', "items.0.title: Field required"),
        pytest.param('{"items":' * 50_000, "invalid", id="endless"),
    ],
)
def test_a_bad_reply_never_passes_as_an_empty_one(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text, Page)
