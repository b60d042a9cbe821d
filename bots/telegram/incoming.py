"""Which Telegram updates are meant for the bot, and what they say."""

import hashlib
import mimetypes
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from telegram import (
    CallbackQuery,
    Chat,
    ExternalReplyInfo,
    MaybeInaccessibleMessage,
    Message,
    MessageEntity,
    MessageOrigin,
    MessageOriginChannel,
    MessageReactionUpdated,
    ReactionTypeEmoji,
    User,
)

from twosource.bots.channel import DOWN, UP, Attachment, Incoming, Place, Press
from twosource.bots.telegram.formatting import MOST_UNITS, units

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+|$)", re.ASCII)
_MENTION = re.compile(r"(?<![\w/])@\w{3}")
_QUOTES = (MessageEntity.BLOCKQUOTE, MessageEntity.EXPANDABLE_BLOCKQUOTE)
_VERDICTS = {"👍": UP, "👎": DOWN}


def read(pieces: Sequence[Message], me: User) -> Incoming | None:
    """Read one message, or the pieces of one paste, one album, or forwards with their comment."""
    first = pieces[0]
    sender = first.sender_chat or first.from_user  # anonymous senders share one user id
    if sender is None or first.is_automatic_forward:
        return None
    if first.migrate_to_chat_id or first.migrate_from_chat_id:
        return _move(first, str(sender.id))
    if isinstance(sender, User) and sender.is_bot:
        return None
    if not any(piece.text or piece.caption or piece.effective_attachment for piece in pieces):
        return None  # someone joined, a topic was made, and so on

    own = [piece for piece in pieces if not piece.forward_origin]
    written = [piece for piece in own if piece.text or piece.caption or piece.sticker]
    words = "".join(map(_words, written))
    command, addressee = None, None
    if written and (match := command_in(written[0])):
        command, addressee, words = match[1].lower(), match[2], words[match.end() :]
        if addressee and addressee.lower() != str(me.username).lower():
            return None
    if not command:
        words = "".join(_words(piece, marks_quotes=True) for piece in written)
    words, mentions = re.subn(rf"(?i)(?<![\w/])@{me.username}\b[,:]? ?", "", words)
    replies_to = _replies_to(first, me)
    named = bool(addressee or replies_to or mentions)
    private = first.chat.type == Chat.PRIVATE
    if not (private or named or command):
        return None

    quotes, quoted_files = _quoted(pieces, me)
    files = [file for piece in own for file in _attachments(piece)]
    return Incoming(
        key=f"telegram:{first.chat_id}:{first.message_id}",
        conversation=_conversation(first),
        place=_place(first),
        sender=str(sender.id),
        text=words.strip(),
        private=private,
        command=command,
        named=named,
        mentions_others=bool(_MENTION.search(words)) or any(map(_names_someone, written)),
        replies_to=replies_to,
        message_id=str(first.message_id),
        attachments=(*files, *quoted_files),
        quoted=quotes,
        language=_language(first.from_user),
    )


def read_edit(edited: Message, me: User) -> Incoming | None:
    """Read a message's new words. A moving location, which has none, comes as edits too."""
    if not (edited.edit_date and (edited.text or edited.caption)):
        return None
    if (message := read([edited], me)) is None:
        return None
    wording = hashlib.sha256(_words(edited).encode()).hexdigest()[:12]
    key = f"{message.key}:edit:{edited.edit_date.timestamp():.0f}:{wording}"
    return replace(message, key=key, edited=True)


def read_reaction(change: MessageReactionUpdated, thread: str | None) -> Incoming | None:
    """Read a 👍 or 👎 that was just added to a message in the topic `thread`."""
    added = (each for each in change.new_reaction if each not in change.old_reaction)
    emojis = (each.emoji for each in added if isinstance(each, ReactionTypeEmoji))
    verdict = next((_VERDICTS[emoji] for emoji in emojis if emoji in _VERDICTS), None)
    if verdict is None or (sender := change.actor_chat or change.user) is None:
        return None
    chat, target = change.chat.id, str(change.message_id)
    return Incoming(
        key=f"telegram:{chat}:{target}:{verdict}:{sender.id}:{change.date.timestamp():.0f}",
        conversation=":".join(filter(None, ("telegram", str(chat), thread))),
        place=Place(str(chat), thread, reply_to=target),
        sender=str(sender.id),
        text="",
        private=change.chat.type == Chat.PRIVATE,
        addressed=False,
        replies_to=target,
        language=_language(change.user),
        press=Press(verdict, message_id=target),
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
        language=_language(query.from_user),
        press=Press(action, value, str(query.message.message_id)),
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


def _language(user: User | None) -> str:
    """Return the language of someone's app without its region: "pt" for "pt-br"."""
    return (user.language_code or "").partition("-")[0].lower() if user else ""


def _quoted(pieces: Sequence[Message], me: User) -> tuple[str, list[Attachment]]:
    """Return the words and files of what was forwarded, quoted or replied to."""
    first = pieces[0]
    posts = [piece for piece in pieces if piece.forward_origin]
    earlier, elsewhere = first.reply_to_message, first.external_reply
    texts, files = [], list(_attachments(elsewhere, quoted=True)) if elsewhere else []
    if first.quote:
        forwarded = earlier.forward_origin if earlier else None
        origin = elsewhere.origin if elsewhere else forwarded
        texts.append(f"{first.quote.text}\n{_origin('Quoted', origin)}")
    elif elsewhere:
        texts.append(_origin("Quoted", elsewhere.origin))
    elif earlier and not _replies_to(first, me):
        posts.insert(0, earlier)
    for post in posts:
        if words := _words(post).strip():
            texts.append(f"{words}\n{_origin('Forwarded', post.forward_origin)}")
        files += _attachments(post, quoted=True)
    return "\n\n".join(text.strip() for text in texts if text), files


def _words(message: Message, marks_quotes: bool = False) -> str:
    """Return the text with each hidden link written out, ready for the next piece to follow.

    With `marks_quotes`, each line of a block quote opens with "> ".
    """
    emoji = message.sticker.emoji if message.sticker else None
    words = message.text or message.caption or emoji or ""
    encoded = words.encode("utf-16-le")  # entities count UTF-16 units
    entities = (*message.entities, *message.caption_entities)
    additions = [
        (entity.offset + entity.length, f" ({entity.url})")
        for entity in entities
        if entity.type == MessageEntity.TEXT_LINK and entity.url
    ]
    for entity in entities:
        if marks_quotes and entity.type in _QUOTES:
            additions += _quote_marks(encoded, entity.offset, entity.offset + entity.length)
    for at, added in sorted(additions, key=lambda each: each[0])[::-1]:
        encoded = encoded[: 2 * at] + added.encode("utf-16-le") + encoded[2 * at :]
    cut_mid_word = units(words) >= MOST_UNITS
    return encoded.decode("utf-16-le", errors="replace") + ("" if cut_mid_word else "\n")


def _quote_marks(encoded: bytes, start: int, end: int) -> Iterator[tuple[int, str]]:
    """Yield what to insert, and where, to set a quote on lines of its own that open with "> "."""

    def opens_line(at: int) -> bool:
        return at == 0 or encoded[2 * at - 2 : 2 * at] == "\n".encode("utf-16-le")

    yield start, "> " if opens_line(start) else "\n> "
    yield from ((at, "> ") for at in range(start + 1, end) if opens_line(at))
    if not (opens_line(end) or opens_line(end + 1)):
        yield end, "\n"


def _origin(verb: str, origin: MessageOrigin | None) -> str:
    if isinstance(origin, MessageOriginChannel) and origin.chat.username:
        return f"{verb} from https://t.me/{origin.chat.username}/{origin.message_id}"
    return ""


def _names_someone(message: Message) -> bool:
    """Tell whether it mentions someone who has no username, which takes an entity."""
    entities = (*message.entities, *message.caption_entities)
    return any(entity.type == MessageEntity.TEXT_MENTION for entity in entities)


def _attachments(post: Message | ExternalReplyInfo, quoted: bool = False) -> Iterator[Attachment]:
    """Yield a post's file. A quoted video is left out: it cannot be read, but its words can."""
    if quoted and (post.video or post.animation):
        return
    if voice := post.voice:
        yield Attachment(voice.file_id, "voice.ogg", voice.file_size or 0, True, quoted)
    elif file := post.audio or post.document or post.video:
        kind = file.mime_type or ""
        name = file.file_name or f"file{mimetypes.guess_extension(kind) or ''}"
        is_voice = bool(post.audio) or kind.startswith("audio/")
        yield Attachment(file.file_id, name, file.file_size or 0, is_voice, quoted)
    elif post.photo:
        largest = post.photo[-1]
        yield Attachment(largest.file_id, "photo.jpg", largest.file_size or 0, is_quoted=quoted)
