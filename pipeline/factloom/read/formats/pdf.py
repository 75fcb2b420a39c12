"""PDF: text in reading order, without running headers, and with words broken across lines made whole."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

from factloom.errors import UnreadableError
from factloom.read.field_dates import optional_date
from factloom.read.parts import File, Format, Part, Parts, as_title, opening_heading, paged
from factloom.text.encoding import one_line

_MARGIN = 0.12
_HEADING_SCALE = 1.15
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xad": "-", "\0": ""})
_BROKEN_WORD = re.compile(r"(\w+)-\n(\w+)")
_UNMAPPED = re.compile(r"\(cid:\d+\)")
_PAGE_NUMBER = re.compile(r"\W*(page )?(0|[ivx]{1,5})( ?(of|/) ?0)?\W*")
_BULLET = re.compile(r"\n(?=[•▪◦*–-] |\d{1,2}[.)] )")


class _Box(NamedTuple):
    text: str
    size: float
    in_margin: bool

    @property
    def pattern(self) -> str:
        return re.sub(r"\d+", "0", one_line(self.text).lower())


def read_pdf(file: File) -> Parts:
    from pdfminer.high_level import extract_pages
    from pdfminer.layout import LAParams
    from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
    from pdfminer.pdfparser import PDFParser

    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)
    try:
        info = PDFDocument(PDFParser(io.BytesIO(file.data))).info
    except PDFEncryptionError as error:
        raise UnreadableError("it is password-protected; save a copy without the password") from error
    pages = [
        list(_boxes(page, page.height))
        for page in extract_pages(io.BytesIO(file.data), laparams=LAParams(all_texts=True))
    ]
    if not pages:
        raise UnreadableError("it is damaged: no page can be found in it; restore it, or export it again")
    if not any(pages):
        raise UnreadableError("it has no text, as happens when pages are scanned; run OCR on it, such as ocrmypdf")
    if textless := [str(number) for number, page in enumerate(pages, 1) if not page]:
        listed = ", ".join(textless[:10]) + ", …" * (len(textless) > 10)
        file.warnings.append(
            f"{len(textless)} of its {len(pages)} pages have no text ({listed}); run OCR if they are scans"
        )

    text, starts = paged(_page_texts(_without_running_text(pages)))
    title = opening_heading(text) or _property(info, "Title")
    created = re.match(r"(?:D:)?(\d{8})", _property(info, "CreationDate") or "")
    is_a_file_name = title and re.search(r"\.\w{2,4}$|^untitled$|^Microsoft Word", title, re.IGNORECASE)
    return [Part(text, None if is_a_file_name else title, saved=optional_date(created and created[1]), pages=starts)]


def _boxes(container: Any, height: float) -> Iterator[_Box]:
    from pdfminer.layout import LTChar, LTFigure, LTTextBox

    for element in container:
        if isinstance(element, LTFigure):
            yield from _boxes(element, height)
        elif isinstance(element, LTTextBox):
            characters = [character for line in element for character in line if isinstance(character, LTChar)]
            text = _UNMAPPED.sub("", element.get_text()).translate(_LIGATURES).strip()
            # Text that runs up the side of a page is a stamp, and comes letter by letter.
            if text and 2 * sum(character.upright for character in characters) > len(characters):
                in_margin = element.y0 > (1 - _MARGIN) * height or element.y1 < _MARGIN * height
                yield _Box(re.sub(r" *\n", "\n", text), median(character.size for character in characters), in_margin)


def _without_running_text(pages: Sequence[list[_Box]]) -> list[list[_Box]]:
    """Headers may alternate between left and right pages, so a third of the pages is enough to show one."""
    repeats = Counter(pattern for page in pages for pattern in {box.pattern for box in page if box.in_margin})

    def is_running(box: _Box) -> bool:
        return box.in_margin and (
            repeats[box.pattern] >= max(2, len(pages) / 3) or bool(_PAGE_NUMBER.fullmatch(box.pattern))
        )

    # A page's only text is its content, however much it is like the next page's.
    return [
        [box for box in page if not is_running(box)] or [b for b in page if not _PAGE_NUMBER.fullmatch(b.pattern)]
        for page in pages
    ]


def _page_texts(pages: Sequence[list[_Box]]) -> list[str]:
    sizes = Counter[int]()
    for box in (box for page in pages for box in page):
        sizes[round(box.size)] += len(box.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    compounds = {word.lower() for page in pages for box in page for word in re.findall(r"\w+-\w+", box.text)}

    def mended(match: re.Match[str]) -> str:
        """The hyphen stays before a capital or a digit, and in a word that has it elsewhere."""
        hyphenated = f"{match[1]}-{match[2]}"
        return hyphenated if hyphenated.lower() in compounds or not match[2][0].islower() else match[1] + match[2]

    texts = []
    for page in pages:
        blocks: list[str] = []
        for box in page:
            if box.size > _HEADING_SCALE * body_size and len(box.text) < 150:
                blocks.append(f"# {one_line(box.text)}")
            elif blocks and box.text[0].islower() and not blocks[-1].startswith("#") and blocks[-1][-1] not in ".!?:":
                blocks[-1] += f"\n{box.text}"
            else:
                blocks.append(box.text)
        unwrapped = ("\n".join(map(one_line, _BULLET.split(_BROKEN_WORD.sub(mended, block)))) for block in blocks)
        texts.append("\n\n".join(unwrapped))
    for at in range(len(texts) - 1):
        # A word broken across pages goes whole onto the first.
        if re.search(r"[a-z]-$", texts[at]) and (rest := re.match(r"[a-z]\S*", texts[at + 1])):
            texts[at], texts[at + 1] = texts[at][:-1] + rest[0], texts[at + 1][rest.end() :]
    return texts


def _property(info: list[dict[str, Any]], name: str) -> str | None:
    from pdfminer.pdftypes import resolve1
    from pdfminer.utils import decode_text

    value = resolve1(info[0].get(name)) if info else None
    return as_title(decode_text(value).replace("\0", "")) if isinstance(value, bytes) else None


def _has_signature(data: bytes, suffix: str) -> bool:
    return data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:1_024])


FORMAT = Format(read_pdf, (".pdf",), _has_signature)
