import pytest

from twosource.integrations.llm import Message, Request, Shape, Tokens
from twosource.integrations.llm.prices import cost, estimate_tokens, prompt_tokens

TOKENS = Tokens(input=100_000, output=1000, cached=10_000, cache_write=10_000)


@pytest.mark.parametrize("model", ["gpt-6.2-sol", "openai/gpt-6.2-sol"])
def test_each_kind_of_token_has_its_price(model):
    assert cost(model, TOKENS) == pytest.approx(0.08 * 2 + 0.01 * 0.1 + 0.01 * 2.5 + 0.001 * 10)


@pytest.mark.parametrize(
    "model",
    ["smollm2", "gpt-oss-20b", "deepseek-r1:8b", "mistral-nemo", "qwen3-claude-sonnet-4-5.gguf"],
)
def test_a_model_that_may_be_local_has_no_price(model):
    assert cost(model, TOKENS) is None
    assert cost(model, TOKENS, "http://127.0.0.1:11434/v1") is None


def test_a_known_host_prices_its_open_models():
    assert cost("mistral-nemo", TOKENS, "https://api.mistral.ai/v1") > 0


def test_more_cached_tokens_than_input_are_survived():
    assert cost("gpt-6-luna", Tokens(input=1000, cached=5000)) == pytest.approx(0.00001)


def test_estimates_follow_the_script():
    assert [estimate_tokens(letter * 400) for letter in "aя語"] == [100, 250, 400]


def test_a_prompt_counts_its_schemas():
    request = Request(
        model="m", messages=(Message(role="user", text="a" * 400),), max_output_tokens=1
    )
    tool = Shape(name="t", json_schema={}, description="b" * 400)
    assert prompt_tokens(request) == 104
    assert prompt_tokens(request.model_copy(update={"tools": (tool,)})) > 204


def test_geminis_own_form_of_a_name_has_its_price():
    url, tokens = "https://generativelanguage.googleapis.com/v1beta/openai", Tokens(input=1000)
    assert cost("models/gemini-3.8-flash", tokens, url) == cost("gemini-3.8-flash", tokens) > 0
