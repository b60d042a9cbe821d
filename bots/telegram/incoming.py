"""Which Telegram messages are meant for the bot, and what they say."""

import re

from telegram import Chat, Message, MessageEntity, User

from twosource.bots.channel import Incoming, Place

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+|$)", re.ASCII)


def read(message: Message, me: User) -> Incoming | None:
    sender = message.sender_chat or message.from_user  # anonymous senders share one user id
    if sender is None or message.is_automatic_forward:
        return None
    if isinstance(sender, User) and sender.is_bot:
        return None
    words = message.text or message.caption or ""
    if not (words or message.effective_attachment):
        return None  # someone joined, a topic was made, and so on

    private = message.chat.type == Chat.PRIVATE
    command, addressee = None, None
    if match := _COMMAND.match(words):
        command, addressee, words = match[1].lower(), match[2], words[match.end() :]
        if addressee and addressee.lower() != str(me.username).lower():
            return None
    words, mentions = re.subn(rf"(?i)(?<![\w/])@{me.username}\b[,:]? ?", "", words)
    named = bool(addressee or mentions or _replies_to(message, me))
    if not (private or named or command):
        return None

    chat = str(message.chat_id)
    topic = str(message.message_thread_id) if message.is_topic_message else None
    return Incoming(
        key=f"telegram:{chat}:{message.message_id}",
        conversation=f"telegram:{chat}:{topic}" if topic else f"telegram:{chat}",
        place=Place(chat, thread=topic, reply_to=str(message.message_id)),
        sender=str(sender.id),
        text="\n".join([words, *_hidden_links(message)]).strip(),
        private=private,
        command=command,
        named=named,
    )


def _replies_to(message: Message, me: User) -> bool:
    earlier = message.reply_to_message
    if earlier is None or earlier.forum_topic_created:  # all of a topic "replies" to its start
        return False
    return earlier.from_user is not None and earlier.from_user.id == me.id


def _hidden_links(message: Message) -> list[str]:
    entities = (*message.entities, *message.caption_entities)
    return [e.url for e in entities if e.type == MessageEntity.TEXT_LINK and e.url]
