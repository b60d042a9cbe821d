"""The offline demo: a few invented pages and a scripted model, under the real pipeline."""

from twosource.agent.diagnostics.demo.library import NOTICE, Library
from twosource.agent.diagnostics.demo.script import ScriptedModel
from twosource.agent.runtime.wiring import Services, warn_of_settings


def services() -> Services:
    warn_of_settings()
    return Services(Library(), Library(), ScriptedModel(), NOTICE)
