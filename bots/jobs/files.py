"""Files and voice notes from chat. Paths are kept relative to the data folder, which can move."""

import asyncio
import logging
import re
from pathlib import Path

from twosource.agent import Config, UsageError
from twosource.agent.conversation import uploads, voice
from twosource.bots.channel import Attachment, Channel, ChatError, SlowDown, Unreachable
from twosource.storage import Database, conversations, inbox

log = logging.getLogger(__name__)

LONGEST_NAME = 60  # characters, of up to four bytes each
RETRY_PAUSES = (0.5, 2)
NOT_SAVED = "I could not save {name} ({reason}). Tell whoever runs this bot, then send it again."


async def save(db: Database, channel: Channel, conversation: str, attachment: Attachment) -> Path:
    """Download into the conversation's folder, and return the path to store."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", attachment.name)[-LONGEST_NAME:].strip(". ")
    path = conversations.folder(db, conversation) / inbox.digest(attachment.id) / (name or "file")
    data = await _download(channel, attachment)
    try:
        await asyncio.to_thread(_write, path, data)
    except OSError as error:
        log.error("An attachment could not be saved: %s", error)
        raise UsageError(NOT_SAVED.format(name=attachment.name, reason=error.strerror)) from None
    return path.relative_to(db.path.parent)


def locate(db: Database, stored: Path) -> Path:
    return db.path.parent / stored


async def kept(db: Database, conversation: str, sender: str) -> list[Path]:
    """Return the files that await the sender's next question, less those since deleted."""
    paths = map(Path, await inbox.kept_files(db, conversation, sender))
    return [path for path in paths if locate(db, path).exists()]


async def keep(
    config: Config,
    db: Database,
    channel: Channel,
    conversation: str,
    sender: str,
    attachment: Attachment,
) -> None:
    """Hold a file for its sender's next question. One that cannot be read is refused now."""
    if len(await kept(db, conversation, sender)) >= uploads.MOST_FILES:
        raise UsageError(f"I already hold {uploads.MOST_FILES} files: ask your question first.")
    stored = await save(db, channel, conversation, attachment)
    path = locate(db, stored)
    try:
        await asyncio.to_thread(uploads.receive, [path], takes_scans=config.has_model)
    except UsageError:
        path.unlink(missing_ok=True)
        raise
    await inbox.keep_file(db, conversation, sender, stored.as_posix())


async def transcribe(config: Config, channel: Channel, attachment: Attachment) -> voice.Transcript:
    """Download a voice note, and return its words and their cost. Raises UsageError."""
    data = await _download(channel, attachment)
    return await asyncio.to_thread(voice.hear, config, data, attachment.name)


async def _download(channel: Channel, attachment: Attachment) -> bytes:
    pauses = iter(RETRY_PAUSES)
    while True:
        try:
            return await channel.download(attachment)
        except (Unreachable, SlowDown):
            if (seconds := next(pauses, None)) is None:
                raise UsageError(f"{attachment.name} did not download: send it again.") from None
            await asyncio.sleep(seconds)
        except ChatError as error:
            raise UsageError(str(error)) from None


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.write_bytes(data)
