import csv
import io

import pytest

from standins import leadworld as web
from twosource import agent
from twosource.agent import assistant
from twosource.agent.conversation.actions import Action
from twosource.agent.conversation.situation import Message
from twosource.agent.leads import sheet
from twosource.agent.report.markdown import render
from twosource.storage import open_database

HERE = "terminal"


class Desk:
    """One conversation's audience and leads."""

    def __init__(self, world, config):
        self.world, self.config = world, config

    def do(self, kind, text="", *files):
        action, message = Action(kind=kind, text=text), Message(conversation=HERE, text=text)
        self.response = assistant.act(self.config, action, message, files)
        return render(self.response.document)

    def run(self, question="leads", method="leads", **options):
        return agent.run(self.config, question, method=method, conversation=HERE, **options)

    def only(self, *firms):
        for firm in firms:
            web.publish(self.world, firm)
        self.world.find = lambda query: [firm.url for firm in firms] if "shops" in query else []

    def file(self, name, is_short=False):
        with open_database(self.config.data_dir) as db:
            return sheet.files(db, HERE, is_short).get(name, b"")

    def rows(self, is_short=False):
        rows = csv.DictReader(io.StringIO(self.file("leads.csv", is_short).decode("utf-8-sig")))
        return {row["Company domain name" if is_short else "Domain"]: row for row in rows}


@pytest.fixture
def blank(world):
    return Desk(world, web.populate(world).config())


@pytest.fixture
def desk(blank):
    blank.do("save_audience", f"We sell helpdesk software. {web.AUDIENCE}")
    return blank


@pytest.fixture
def keyless():
    return Desk(None, agent.Config())
