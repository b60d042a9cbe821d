"""A world on loopback: pages, a search engine and a model, with the settings to reach them."""

import random
from contextlib import ExitStack
from datetime import UTC, datetime

from standins.model import Answer, ModelServer
from standins.search import SearchServer
from standins.web import Web, article
from twosource import agent
from twosource.agent.config import variable_name
from twosource.agent.diagnostics.demo.script import SCRIPTS
from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.quotes import Quote
from twosource.integrations.pages import Page

QUESTION = "How long is the Tarn viaduct?"
FACT = "The Tarn viaduct is 2,460 metres long."
FILLER = """weather garden window morning letter harvest pencil market river autumn kitchen journey
candle meadow ladder basket thunder village orchard blanket whistle lantern saddle pebble"""


def filler(seed):
    """A paragraph about nothing, and unlike any other, so that pages are no copies."""
    choose = random.Random(seed).choices
    return " ".join(" ".join(choose(FILLER.split(), k=12)).capitalize() + "." for _ in range(4))


def page(text, url="http://a.example/", title="A page", published=None):
    return Page(url=url, title=title, published=published, read_at=datetime.now(UTC), text=text)


def quote(text, part=None, **details):
    start = text.index(part or text)
    return Quote(page=page(text, **details), start=start, end=start + len(part or text))


def finding(text, url="http://a.example/", value="", direct=False, **details):
    """A sentence that stands word for word on a page of its own."""
    span = quote(f"{text}\n{filler(url)}", text, url=url, **details)
    return Finding(quote=span, claim=text, value=value, direct=direct)


def message_of(call):
    """The words that a router is asked about."""
    return call.user.rpartition("\nMessage:")[2].strip()


def as_question(call):
    """A router's reply that takes any message for a question."""
    text = message_of(call)
    return SCRIPTS["SearchPlan"](f"Question: {text}", "") | {"action": "research", "text": text}


def honest(call):
    if call.shape == "Routing":
        return as_question(call)
    return SCRIPTS[call.shape](call.user, "") if call.shape else "DONE"


class World(ExitStack):
    """The model follows the demo's rules, except where `replies` has a shape's name.

    A reply is a value, or a function of the call. In a tool loop it makes the calls in `rounds`,
    each a list of (name, arguments). Reading a message or an audience fails,
    unless `replies` says otherwise.
    """

    def __enter__(self):
        self.hits, self.rounds = [], []
        self.replies = dict.fromkeys(("Routing", "AudienceReading", "Feedback"), "I cannot tell.")
        self.find = lambda query: self.hits
        self.web = self.enter_context(Web())
        self.search = self.enter_context(SearchServer(self._find))
        self.model = self.enter_context(ModelServer(self._reply))
        return self

    def publish(self, url, *paragraphs, title="Notes", published=None, listed=True, **options):
        html = article(title, *paragraphs, filler(url), published=published)
        self.web.add(url, html, **options)
        if listed:
            self.hits.append(url)

    def publish_many(self, *paragraphs, count=6):
        for n in range(count):
            self.publish(f"http://site{len(self.hits)}.example/{n}", *paragraphs)

    def settings(self, model=True, **more):
        found = {"proxy": self.web.url, "searxng_url": self.search.url, "search": "searxng"}
        if model:
            found |= {"openai_base_url": self.model.base_url, "fast_model": "gpt-6-luna"}
        return found | more

    def env(self, **options):
        return {variable_name(name): str(value) for name, value in self.settings(**options).items()}

    def config(self, **options):
        return agent.Config(**self.settings(**options))

    def ask(self, question=QUESTION, method=None, files=(), **options):
        return agent.run(self.config(**options), question, method=method, files=files)

    def calls(self, shape):
        return [call for call in self.model.calls if call.shape == shape]

    def tool_outputs(self):
        """Every tool output that the model was shown, once each."""
        shown = (result for call in self.model.calls for result in call.tool_results)
        return list(dict.fromkeys(shown))

    def fetched(self):
        return [request.url for request in self.web.requests if "robots.txt" not in request.url]

    def _find(self, query):
        return [{"url": url, "title": "A hit", "snippet": "SNIPPET"} for url in self.find(query)]

    def _reply(self, call):
        if call.tools and self.rounds:
            return Answer(tool_calls=self.rounds.pop(0))
        reply = self.replies.get(call.shape, self.replies.get("any", honest))
        return reply(call) if callable(reply) else reply
