"""The research loop's tools, by name."""

from twosource.agent.loop.tools.evidence import AddReference, ReportGap, SaveNote
from twosource.agent.loop.tools.history import (
    CompareSnapshots,
    ListSnapshots,
    ReadSnapshot,
    SiteIndex,
)
from twosource.agent.loop.tools.notes import ReadNote, ReadSkill, SaveResearch, SearchNotes
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.loop.tools.web import ReadData, ReadPage, WebSearch, YoutubeTranscript

_ALL: tuple[type[Tool], ...] = (
    *(WebSearch, ReadPage, ReadData, YoutubeTranscript),
    *(SiteIndex, ListSnapshots, ReadSnapshot, CompareSnapshots),
    *(SaveNote, ReportGap, AddReference),
    *(SearchNotes, ReadNote, SaveResearch, ReadSkill),
)
TOOLS = {tool.shape().name: tool for tool in _ALL}
