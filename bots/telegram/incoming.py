"""Which Telegram updates are meant for the bot, and what they say."""

import mimetypes
import re
from collections.abc import Iterator, Sequence

from telegram import (
    CallbackQuery,
    Chat,
    MaybeInaccessibleMessage,
    Message,
    MessageEntity,
    MessageOriginChannel,
    User,
)

from twosource.agent.conversation.questions import is_pleasantry
from twosource.bots.channel import Attachment, Incoming, Place, Press
from twosource.bots.telegram.formatting import MOST_UNITS, units

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+|$)", re.ASCII)
_MENTION = re.compile(r"(?<![\w/])@\w{3}")


def read(pieces: Sequence[Message], me: User) -> Incoming | None:
    """Read one message, or the pieces of one paste or album."""
    first = pieces[0]
    sender = first.sender_chat or first.from_user  # anonymous senders share one user id
    if sender is None or first.is_automatic_forward:
        return None
    if first.migrate_to_chat_id or first.migrate_from_chat_id:
        return _move(first, str(sender.id))
    if isinstance(sender, User) and sender.is_bot:
        return None
    written = [piece for piece in pieces if piece.text or piece.caption]
    if not (written or first.effective_attachment):
        return None  # someone joined, a topic was made, and so on

    words = "".join(map(_words, written))
    command, addressee = None, None
    if written and (match := command_in(written[0])):
        command, addressee, words = match[1].lower(), match[2], words[match.end() :]
        if addressee and addressee.lower() != str(me.username).lower():
            return None
    words, mentions = re.subn(rf"(?i)(?<![\w/])@{me.username}\b[,:]? ?", "", words)
    replies_to = _replies_to(first, me)
    named = bool(addressee or replies_to or (mentions and not first.forward_origin))
    private = first.chat.type == Chat.PRIVATE
    if not (private or named or command):
        return None

    asks = command in (None, "research", "check") and not (words.strip() and is_pleasantry(words))
    post = _pointed_at(first, me) if asks else None
    lines = [
        words.strip(),
        _origin(first),
        *([_words(post).strip(), _origin(post)] if post else []),
    ]
    files = [file for piece in pieces for file in _attachments(piece, bool(written))]
    if post and post.document:
        files += _attachments(post, written=True)
    return Incoming(
        key=f"telegram:{first.chat_id}:{first.message_id}",
        conversation=_conversation(first),
        place=_place(first),
        sender=str(sender.id),
        text="\n".join(filter(None, lines)),
        private=private,
        command=command,
        named=named,
        mentions_others=bool(_MENTION.search(words)) or any(map(_names_someone, written)),
        replies_to=replies_to,
        attachments=tuple(files),
    )


def read_press(query: CallbackQuery) -> Incoming | None:
    if query.message is None or not query.data:
        return None
    action, _, value = query.data.partition(":")
    return Incoming(
        key=f"telegram:press:{query.id}",
        conversation=_conversation(query.message),
        place=_place(query.message),
        sender=str(query.from_user.id),
        text="",
        private=query.message.chat.type == Chat.PRIVATE,
        replies_to=str(query.message.message_id),
        press=Press(action, value),
    )


def command_in(message: Message) -> re.Match[str] | None:
    """Match the command that opens a message. A forwarded post is someone else's, and has none."""
    return None if message.forward_origin else _COMMAND.match(message.text or message.caption or "")


def topic(message: MaybeInaccessibleMessage) -> str | None:
    """Return the message's topic id. Plain reply chains have a thread id too, but no topic."""
    if isinstance(message, Message) and message.is_topic_message:
        return str(message.message_thread_id)
    return None


def _place(message: MaybeInaccessibleMessage) -> Place:
    return Place(str(message.chat.id), thread=topic(message), reply_to=str(message.message_id))


def _conversation(message: MaybeInaccessibleMessage) -> str:
    return ":".join(filter(None, ("telegram", str(message.chat.id), topic(message))))


def _move(notice: Message, sender: str) -> Incoming:
    """Read a migration notice. The old chat and the new each get one, with the same key."""
    old = notice.migrate_from_chat_id or notice.chat_id
    new = notice.migrate_to_chat_id or notice.chat_id
    return Incoming(
        key=f"telegram:moved:{old}",
        conversation=f"telegram:{new}",
        place=Place(str(new)),
        sender=sender,
        text="",
        private=False,
        moved_from=str(old),
    )


def _replies_to(message: Message, me: User) -> str | None:
    earlier = message.reply_to_message
    if earlier is None or earlier.forum_topic_created:  # all of a topic "replies" to its start
        return None
    ours = earlier.from_user is not None and earlier.from_user.id == me.id
    return str(earlier.message_id) if ours else None


def _pointed_at(message: Message, me: User) -> Message | None:
    """Return someone's post that a question such as "is this true?" replies to."""
    earlier = message.reply_to_message
    return None if _replies_to(message, me) else earlier


def _words(message: Message) -> str:
    """Return the text with each hidden link written out, ready for the next piece to follow."""
    words = message.text or message.caption or ""
    encoded = words.encode("utf-16-le")  # entities count UTF-16 units
    links = [
        (2 * (entity.offset + entity.length), entity.url)
        for entity in (*message.entities, *message.caption_entities)
        if entity.type == MessageEntity.TEXT_LINK and entity.url
    ]
    for end, url in sorted(links, reverse=True):
        encoded = encoded[:end] + f" ({url})".encode("utf-16-le") + encoded[end:]
    cut_mid_word = units(words) >= MOST_UNITS
    return encoded.decode("utf-16-le", errors="replace") + ("" if cut_mid_word else "\n")


def _origin(message: Message) -> str:
    origin = message.forward_origin
    if isinstance(origin, MessageOriginChannel) and origin.chat.username:
        return f"Forwarded from https://t.me/{origin.chat.username}/{origin.message_id}"
    return ""


def _names_someone(message: Message) -> bool:
    """Tell whether it mentions someone who has no username, which takes an entity."""
    entities = (*message.entities, *message.caption_entities)
    return any(entity.type == MessageEntity.TEXT_MENTION for entity in entities)


def _attachments(message: Message, written: bool) -> Iterator[Attachment]:
    if written and message.forward_origin and (message.photo or message.video or message.animation):
        return  # a forwarded post's illustration cannot be read, but its words can
    if voice := message.voice:
        yield Attachment(voice.file_id, "voice.ogg", voice.file_size or 0, is_voice=True)
    elif file := message.audio or message.document or message.video:
        kind = file.mime_type or ""
        name = file.file_name or f"file{mimetypes.guess_extension(kind) or ''}"
        is_voice = bool(message.audio) or kind.startswith("audio/")
        yield Attachment(file.file_id, name, file.file_size or 0, is_voice)
    elif message.photo:
        largest = message.photo[-1]
        yield Attachment(largest.file_id, "photo.jpg", largest.file_size or 0)
