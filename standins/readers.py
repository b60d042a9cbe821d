"""Jina Reader, Tavily Extract and the Wayback Machine on one port, and files to read."""

import io
import zipfile
from datetime import datetime
from functools import partial

from aiohttp import web

from standins.search import Fault, drip, need, respond, tavily_error
from standins.server import Server


class Readers(Server):
    """`rendered` maps a URL to its Markdown, `warnings` to what Jina says of it, and `captures`
    to {stamp: HTML}. `faults` maps a route to its Fault. `requests` holds each route and URL."""

    key = "reader-key"

    def __init__(self):
        self.rendered, self.warnings, self.captures, self.faults = {}, {}, {}, {}
        self.requests = []
        self.unlisted = set()  # URLs of which the availability API wrongly knows nothing
        self.disallowed = set()  # URLs that robots.txt disallows, if Jina is asked to look

    def settings(self):
        routes = ("jina", "tavily", "archive", "wayback")
        urls = {f"{route}_url": f"{self.url}/{route}" for route in routes}
        return urls | {"readers": "direct,jina,tavily,archive"}

    def asked(self):
        return [route for route, _ in self.requests]

    def routes(self):
        return [
            web.get("/jina/{url:.*}", partial(self._serve, "jina")),
            web.post("/tavily/extract", partial(self._serve, "tavily")),
            web.get("/archive/wayback/available", partial(self._serve, "archive")),
            web.get("/wayback/cdx/search/cdx", partial(self._serve, "cdx")),
            web.get(r"/wayback/web/{stamp:\d+}id_/{url:.*}", partial(self._serve, "wayback")),
        ]

    async def _serve(self, route, request):
        if route == "tavily":
            url = (await request.json())["urls"][0]
        elif route in ("archive", "cdx"):
            url = request.query["url"]
        else:
            url = request.raw_path[request.raw_path.index("/http") + 1 :]
        self.requests.append((route, url))
        try:
            need(route not in self.faults, self.faults.get(route))
            return getattr(self, f"_{route}")(request, url)
        except Fault as fault:
            if fault.drip:
                await drip(request)
            return respond(fault.status, fault.body, fault.retry_after)

    def _jina(self, request, url):
        need(request.headers.get("Authorization") in (None, f"Bearer {self.key}"), Fault(401))
        need(request.headers.get("Accept") == "application/json", Fault(200, "Title: Rendered"))
        need(url in self.rendered, Fault(422, {"data": None, "code": 422}))
        need(url not in self.disallowed or "X-Robots-Txt" not in request.headers, Fault(403))
        data = {"title": "Rendered", "url": url, "content": self.rendered[url]}
        data["usage"] = {"tokens": len(self.rendered[url]) // 4}
        warning = {"warning": self.warnings[url]} if url in self.warnings else {}
        return respond(200, {"code": 200, "status": 20000, "data": data | warning})

    def _tavily(self, request, url):
        keyless = request.headers.get("X-Tavily-Access-Mode") == "keyless"
        expected = None if keyless else f"Bearer {self.key}"
        need(request.headers.get("Authorization") == expected, tavily_error(401))
        if url not in self.rendered:
            return respond(200, {"results": [], "failed_results": [{"url": url, "error": "No"}]})
        return respond(200, {"results": [{"url": url, "raw_content": self.rendered[url]}]})

    def _archive(self, request, url):
        """It finds nothing for a URL that comes with its scheme."""
        found = {}
        url = next((u for u in self.captures.keys() - self.unlisted if u.endswith(f"//{url}")), "")
        if stamp := self._nearest(url, request.query.get("timestamp", "29990101")):
            link = f"{self.url}/wayback/web/{stamp}/{url}"
            found["closest"] = {"available": True, "url": link, "timestamp": stamp, "status": "200"}
        return respond(200, {"archived_snapshots": found})

    def _cdx(self, request, url):
        query, limit = request.query, int(request.query["limit"])
        first, last = query.get("from", "0"), query.get("to", "9").ljust(14, "9")
        stamps = [stamp for stamp in sorted(self.captures.get(url, ())) if first <= stamp <= last]
        rows = [[stamp, url] for stamp in (stamps[:limit] if limit > 0 else stamps[limit:])]
        return web.json_response([["timestamp", "original"], *rows] if rows else [])

    def _wayback(self, request, url):
        need(stamp := self._nearest(url, request.match_info["stamp"]), Fault(404))
        if stamp != request.match_info["stamp"]:
            return web.Response(status=302, headers={"Location": f"/wayback/web/{stamp}id_/{url}"})
        return respond(200, self.captures[url][stamp])

    def _nearest(self, url, stamp):
        def day(stamp):
            return datetime.strptime(stamp[:8], "%Y%m%d")

        return min(self.captures.get(url, ()), key=lambda s: abs(day(s) - day(stamp)), default=None)


SCAN = b"q 500 0 0 700 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"


def pdf(*pages, trailer=""):
    """A PDF. A page is its printed lines as one string, or drawing operators as bytes."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        if isinstance(page, str):
            lines = " ".join(f"({line}) Tj T*" for line in page.split("\n"))
            page = f"BT /F 10 Tf 12 TL 50 750 Td {lines} ET".encode()
        objects += [
            f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R"
            " /Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(page)} >>\nstream\n{page.decode()}\nendstream",
        ]
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}"
    return f"{body}{index}{end}\n%%EOF".encode()


def docx(body, part="word/document.xml"):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        xml = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        archive.writestr(part, xml)
    return data.getvalue()


def image(form="PNG", size=(40, 30)):
    """An image file of one colour."""
    from PIL import Image

    Image.new("RGB", size, "white").save(data := io.BytesIO(), form)
    return data.getvalue()
