"""Reading a report as its readers do. A test skips where Pango or Chromium is missing."""

import io
import shutil
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path

import pytest
from pypdf import PdfReader

from exactdp.render.pdf import NoPangoError, load_weasyprint

PHONE = {"width": 375, "height": 700}


def need_pango():
    try:
        load_weasyprint()
    except NoPangoError:
        pytest.skip("making a PDF needs the Pango library")


def pdf_pages(pdf):
    """The text of each page of a PDF (a path or bytes), with single spaces."""
    reader = PdfReader(io.BytesIO(pdf) if isinstance(pdf, bytes) else pdf)
    return [" ".join(page.extract_text().split()) for page in reader.pages]


def pdf_text(pdf):
    return " ".join(pdf_pages(pdf))


def html_text(html):
    """What a reader sees on the page, with single spaces. A formula stands as its LaTeX."""
    parser = _Text()
    parser.feed(html)
    return " ".join("".join(parser.pieces).split())


class _Text(HTMLParser):
    def __init__(self):
        super().__init__()
        self.pieces = []
        self.hidden = False

    def handle_starttag(self, tag, attrs):
        self.hidden = tag in ("style", "script")
        if tag in ("td", "th", "p", "div", "li", "br"):
            self.pieces.append(" ")
        if dict(attrs).get("class") == "math":
            self.pieces.append(dict(attrs)["alt"])

    def handle_endtag(self, tag):
        self.hidden = False

    def handle_data(self, data):
        if not self.hidden:
            self.pieces.append(data)


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@contextmanager
def opened(browser, path, script="", **options):
    """A Playwright page on an HTML file, offline. Script errors and any request fail the test."""
    address = Path(path).resolve().as_uri()
    errors, requests = [], []
    with browser.new_page(offline=True, **options) as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        if script:
            page.add_init_script(script)
        page.goto(address)
        yield page
    assert errors == []
    assert [url for url in requests if not url.startswith((address, "data:"))] == []


@contextmanager
def chromium_page(path, **options):
    with chromium() as browser, opened(browser, path, **options) as page:
        yield page
