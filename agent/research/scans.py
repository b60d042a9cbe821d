"""Has a model read the scanned PDFs and images that the user gave, a page for each call."""

from functools import partial
from itertools import count

from pydantic import BaseModel

from twosource.agent.conversation import uploads
from twosource.agent.errors import UsageError
from twosource.agent.report.document import shorten
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import messages
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, excuse, failures
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Image, Request, shapes
from twosource.integrations.pages import Page, ScanReading, documents, scan_refusal

MOST_PAGES = 10
TOKENS_A_PAGE = 3000
SHOWN_CHARS = 300  # of an image's reading, for the reader to compare
THE_FILES_FAULT = ("scanned", "unusable", "too_large")  # and not that of an outage or a limit


class Transcript(BaseModel, frozen=True):
    sees_page: bool  # some servers drop an image and say nothing
    markdown: str


def read_link(run: Run, url: str) -> Page | Failure:
    """Return the model's reading of the scan at a URL."""
    known = run.journal.pages.get(url)  # a follow-up has it from the run before
    return known or attempt(run, _read_once, run, url, None)


def read_files(run: Run) -> Run | Failure:
    """Return the run with its uploaded scans and images read, and without those that cannot be.

    If that leaves no file for a question that needs one, it raises UsageError, or returns a
    Failure where the files are not at fault.
    """
    paths = uploads.by_url(run.spec.files)

    def read(file: Page) -> Page | Failure:
        if file.scan != uploads.NOT_READ_YET:
            return file
        body = uploads.content(paths[file.url], documents.MAX_BYTES)
        return attempt(run, _read_once, run, file.url, body)

    outcomes = dict(zip(run.files, parallel_map(read, run.files), strict=True))
    pages = [page for page in outcomes.values() if isinstance(page, Page)]
    failed = {file.title: each for file, each in outcomes.items() if isinstance(each, Failure)}
    unread = [uploads.refusal(name, failure.message) for name, failure in failed.items()]
    for why in unread:
        run.log.notice(why, "partial")
    if not failed or run.spec.files_optional or any(page.private for page in pages):
        return run.replace(files=pages)
    for failure in failed.values():
        if failure.cause not in THE_FILES_FAULT:
            run.log.notice("", "failed")
            return failure
    raise UsageError(" ".join([*run.unread, *unread]))


def pass_over_files(run: Run) -> None:
    """Tell the reader of each scan or image that the run's method has no use for."""
    for file in run.files:
        if file.scan:
            why = f"the {run.log.method} method takes no images or scans"
            run.log.notice(f"{file.title} was not read: {why}. Ask about it on its own.", "partial")


def announce_reading(run: Run, page: Page) -> None:
    """Tell the reader if a page's text is a model's reading, and of how much. Quote an image's."""
    if scan := page.scan:
        what, unit = ("an image", "parts") if scan.is_image else ("a scan", "pages")
        is_whole = scan.pages_read == scan.page_count
        extent = "" if is_whole else f" of {scan.pages_read} of its {scan.page_count} {unit}"
        shown = shorten(" ".join(page.text.split()), SHOWN_CHARS)
        run.log.notice(
            f"{page.title} is {what}. Its text is a model's reading{extent}, "
            "which may have mistakes and never counts as a second source."
            + (f" Check it against the image: “{shown}”" if scan.is_image else ""),
            "complete" if is_whole else "partial",
        )


def _read_once(run: Run, url: str, body: bytes | None) -> Page:
    """Read a scan and store it, unless this run has done so, also before a restart."""
    (stored,) = run.journal.choice("scan", [url], lambda: [_read(run, url, body).url])
    return run.journal.pages[stored]


def _read(run: Run, url: str, body: bytes | None) -> Page:
    blank, scan = run.gateway.draw_scan(url, body, MOST_PAGES)
    first, *rest = enumerate(scan.images, start=1)
    transcribe = partial(_transcribe, run, scan.is_image)
    texts: list[str | Failure] = [transcribe(first)]  # alone, in case it takes no images
    texts += parallel_map(lambda each: attempt(run, transcribe, each), rest)
    for failure in failures(texts)[:1]:
        excuse(run, failure)
    read = {n: text for n, text in enumerate(texts, start=1) if isinstance(text, str)}
    if not any(read.values()):
        raise scan_refusal("The model found no text in it.", is_image=scan.is_image)
    text = "\n".join(
        text if scan.is_image else f"# [page {n}]\n{text}" for n, text in read.items() if text
    )
    reading = ScanReading(pages_read=len(read), page_count=scan.page_count, is_image=scan.is_image)
    page = blank.model_copy(update={"text": text, "scan": reading})
    if body is None:
        return run.gateway.admit(page)
    if (earlier := run.journal.pages.get(page.url)) and earlier.text != text:
        taken = {*run.journal.pages, *(file.url for file in run.files)}  # chats name photos alike
        urls = (f"{page.url} ({n})" for n in count(len(run.earlier.pages) + 1))
        page = page.model_copy(update={"url": next(url for url in urls if url not in taken)})
    return run.gateway.admit_file(page)


def _transcribe(run: Run, is_image: bool, numbered: tuple[int, bytes]) -> str:
    """Return one page's lines, as `Page.text` has them. Raises ServiceError."""
    number, jpeg = numbered
    prompt = "image" if is_image else "scan"
    system, user = messages(prompt, number=number)
    image = Image(media_type="image/jpeg", data=jpeg)
    request = Request(
        model=run.config.model_for("fast"),
        messages=(system, user.model_copy(update={"images": (image,)})),
        max_output_tokens=TOKENS_A_PAGE,
        output=shapes.shape_of(Transcript),
    )
    try:
        transcript = shapes.parse(run.gateway.complete(prompt, request).message.text, Transcript)
    except ServiceError as error:
        if error.cause == "rejected":
            raise scan_refusal(str(error), is_image=is_image) from None
        raise
    except ValueError:
        what = "the image" if is_image else f"page {number}"
        raise ServiceError("unusable", f"The model could not copy out {what}.") from None
    if not transcript.sees_page:
        why = f"{request.model} saw no image: use a model that takes images."
        raise scan_refusal(why, is_image=is_image)
    if not any(map(str.isalnum, transcript.markdown)):
        return ""
    return documents.read_document(transcript.markdown.encode(), "page.md", "").text
