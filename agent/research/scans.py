"""Has a model read the scanned PDFs that the user gave, a page for each call."""

from pydantic import BaseModel

from twosource.agent.conversation import uploads
from twosource.agent.errors import UsageError
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import messages
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, excuse, failures
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Image, Request, shapes
from twosource.integrations.pages import Page, ScanReading, documents, scan_refusal

PROMPT = "scan"
MOST_PAGES = 10
TOKENS_A_PAGE = 3000


class Transcript(BaseModel, frozen=True):
    sees_page: bool  # some servers drop an image and say nothing
    markdown: str


def read_link(run: Run, url: str) -> Page | Failure:
    """Return the model's reading of the scan at a URL."""
    known = run.journal.pages.get(url)  # a follow-up has it from the run before
    return known or attempt(run, _read_once, run, url, None)


def read_file(run: Run, blank: Page) -> Page | Failure:
    """Return the model's reading of an uploaded scan. Raises UsageError if it can read none."""
    path = uploads.by_url(run.spec.files)[blank.url]
    outcome = attempt(run, _read_once, run, blank.url, uploads.content(path, documents.MAX_BYTES))
    if isinstance(outcome, Failure) and outcome.cause == "scanned":
        raise UsageError(f"{path.name} cannot be read. {outcome.message}")
    return outcome


def announce_reading(run: Run, page: Page) -> None:
    """Tell the reader if a page's text is a model's reading, and of how many pages."""
    if scan := page.scan:
        is_whole = scan.pages_read == scan.page_count
        extent = "" if is_whole else f" of {scan.pages_read} of its {scan.page_count} pages"
        run.log.notice(
            f"{page.title} is a scan. Its text is a model's reading{extent}, "
            "which may have mistakes and never counts as a second source.",
            "complete" if is_whole else "partial",
        )


def _read_once(run: Run, url: str, body: bytes | None) -> Page:
    """Read a scan and store it, unless this run has done so, also before a restart."""
    (stored,) = run.journal.choice("scan", [url], lambda: [_read(run, url, body).url])
    return run.journal.pages[stored]


def _read(run: Run, url: str, body: bytes | None) -> Page:
    blank, scan = run.gateway.draw_scan(url, body, MOST_PAGES)
    first, *rest = enumerate(scan.images, start=1)
    texts: list[str | Failure] = [_transcribe(run, first)]  # alone, in case it takes no images
    texts += parallel_map(lambda each: attempt(run, _transcribe, run, each), rest)
    for failure in failures(texts)[:1]:
        excuse(run, failure)
    read = {n: text for n, text in enumerate(texts, start=1) if isinstance(text, str)}
    if not any(read.values()):
        raise scan_refusal()
    text = "\n".join(f"# [page {number}]\n{text}" for number, text in read.items() if text)
    reading = ScanReading(pages_read=len(read), page_count=scan.page_count)
    page = blank.model_copy(update={"text": text, "scan": reading})
    if body is None:
        return run.gateway.admit(page)
    if (earlier := run.journal.pages.get(page.url)) and earlier.text != text:
        page = page.model_copy(update={"url": f"{page.url} ({len(run.earlier.pages) + 1})"})
    return run.gateway.admit_file(page)


def _transcribe(run: Run, numbered: tuple[int, bytes]) -> str:
    """Return one page's lines, as `Page.text` has them. Raises ServiceError."""
    number, jpeg = numbered
    system, user = messages(PROMPT, number=number)
    image = Image(media_type="image/jpeg", data=jpeg)
    request = Request(
        model=run.config.model_for("fast"),
        messages=(system, user.model_copy(update={"images": (image,)})),
        max_output_tokens=TOKENS_A_PAGE,
        output=shapes.shape_of(Transcript),
    )
    try:
        transcript = shapes.parse(run.gateway.complete(PROMPT, request).message.text, Transcript)
    except ServiceError as error:
        if error.cause == "rejected":
            raise scan_refusal(str(error)) from None
        raise
    except ValueError:
        raise ServiceError("unusable", f"The model could not copy out page {number}.") from None
    if not transcript.sees_page:
        raise scan_refusal(f"{request.model} saw no image: use a model that takes images.")
    if not any(map(str.isalnum, transcript.markdown)):
        return ""
    return documents.read_document(transcript.markdown.encode(), "page.md", "").text
