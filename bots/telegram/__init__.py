"""The Telegram bot, over long polling."""
