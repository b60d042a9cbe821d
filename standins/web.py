"""A small web. As an HTTP proxy it serves invented hosts; asked directly, it serves paths."""

import asyncio
from collections import namedtuple
from html import escape

from aiohttp import web
from yarl import URL

from standins.server import Server

Request = namedtuple("Request", "url headers")


class Web(Server):
    """Pages are named by a full URL, or by a path such as "/x", which any host then has."""

    def __init__(self):
        self.requests = []
        self.delivered = []  # the URLs that were answered with 200
        self._handlers = {}

    def routes(self):
        return [web.get("/{path:.*}", self._serve)]

    def add(
        self,
        url,
        body="",
        status=200,
        content_type="text/html; charset=utf-8",
        headers=None,
        delay=0,
    ):
        async def handler(_):
            await asyncio.sleep(delay)
            return web.Response(
                body=body.encode() if isinstance(body, str) else body,
                status=status,
                headers={"Content-Type": content_type, **(headers or {})},
            )

        self.handle(url, handler)

    def handle(self, url, handler):
        self._handlers[_key(url)] = handler

    async def _serve(self, request):
        url = _key(str(request.url))
        self.requests.append(Request(url, request.headers.copy()))
        handler = self._handlers.get(url) or self._handlers.get(_key(str(request.rel_url)))
        reply = await handler(request) if handler else web.Response(status=404, text="Not found")
        if reply.status == 200:
            self.delivered.append(url)
        return reply


def _key(url):
    url = URL(url)
    return (str(url.origin()) if url.absolute else "") + url.raw_path_qs


def article(title, *paragraphs, published=None):
    """A page with the usual furniture round its text. Title and paragraphs are plain text."""
    date = f'<meta property="article:published_time" content="{published}">' if published else ""
    body = "\n".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)
    return f"""<!doctype html>
<html><head><meta charset="utf-8"><title>{escape(title)}</title>{date}
<style>body {{ font-family: sans-serif }}</style><script>window.dataLayer = [];</script></head>
<body>
<header><nav><a href="/">Home</a> <a href="/news">News</a> <a href="/in">Log in</a></nav></header>
<main><article><h1>{escape(title)}</h1>
{body}
</article></main>
<footer><p>Copyright 2019. All rights reserved.</p><a href="/privacy">Privacy</a></footer>
</body></html>"""
