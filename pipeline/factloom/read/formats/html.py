"""HTML: the article, without navigation or scripts, with its headings, lists and tables as text."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from factloom.read.field_dates import optional_date
from factloom.read.formats import markdown
from factloom.read.parts import File, Format, Part, Parts, as_title, opening_heading, table_text
from factloom.text.dates import local_date
from factloom.text.encoding import decode, one_line, tidy

_UNSEEN_TAGS = "script style noscript template svg iframe button select head nav dialog rt"
_UNSEEN = set(_UNSEEN_TAGS.split())
_AROUND = {"aside", "footer"}
_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search", "dialog"}
_BOILERPLATE = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer|cookies?|share|social|related|advert\w*|ads"
    r"|comments|toc|pagination|newsletter|skip)(?:$|[\s_-])",
    re.IGNORECASE,
)
_BLOCK_TAGS = (
    "p div section article main header body blockquote ul ol dl dt dd figure figcaption address form hr tr td th"
)
_BLOCKS = {*_BLOCK_TAGS.split(), "details", "summary", "center", "caption", "aside", "footer"}
_DATE_NAMES = "article:published_time datepublished date dc.date dcterms.date dcterms.created pubdate"
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype html|html)\b", re.IGNORECASE | re.DOTALL)
_BREAK = "\0"
_ELSEWHERE = re.compile(r"\s*(?:[#/?]|[a-z][a-z\d+.-]*:)", re.IGNORECASE)
_WIDEST_GAP = 200


def read_html(file: File) -> Parts:
    declared = re.search(rb"""(?:charset|encoding)=["']?([\w-]+)""", file.data[:4_000])
    encoding = file.options.encoding
    if declared and not encoding:
        try:
            file.data.decode()
        except UnicodeDecodeError:
            with suppress(LookupError):
                name = codecs.lookup(declared[1].decode()).name
                # Browsers read Latin-1 as Windows-1252, and a page that says UTF-8 and is not was saved again.
                encoding = None if name.startswith(("utf", "ascii", "iso8859-1")) else name
    return [page_of(decode(file.data, encoding, file.warnings.append))]


def page_of(markup: str, *, is_web_page: bool = True) -> Part:
    """A mail or a book's chapter has no boilerplate around it, so all of its text is kept."""
    from lxml import etree, html

    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # XHTML may close any tag in itself, which HTML reads as an opening.
    root = (
        etree.fromstring(re.sub(r"<(title|script|style)\b[^<>]*/>", "", markup).encode(), parser)
        if markup.strip()
        else None
    )
    if root is None:
        return Part("")
    metadata = {
        (tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(): tag.get("content")
        for tag in root.iter("meta")
    }
    linked = re.search(r'"datePublished"\s*:\s*"([^"]+)"', markup)
    title = as_title(metadata.get("og:title") or root.findtext(".//title"))
    _drop([element for element in root.iter() if _is_unseen(element)])
    content = _article(root) if is_web_page else root
    times = content.xpath(".//time[@pubdate or @itemprop='datePublished' or ancestor::header]/@datetime")
    stated = next(filter(optional_date, [*map(metadata.get, _DATE_NAMES.split()), linked and linked[1], *times]), None)
    date = optional_date(stated)
    blocks = (
        "\n".join(filter(None, map(one_line, block.split("\n")))) for block in "".join(_pieces(content)).split(_BREAK)
    )
    text = re.sub(r"(?m)(^- .*)\n\n(?=- )", r"\1\n", tidy("\n\n".join(filter(None, blocks))))
    part = Part(text, opening_heading(text) or title, date, "html" if date else None, local_date=local_date(stated))
    return (
        part._replace(markup=json.dumps({"links": _links(content, text)}, ensure_ascii=False)) if is_web_page else part
    )


def _links(content: Any, text: str) -> list[tuple[int, int, str]]:
    """Where the words of each link to another file stand in the text, with its target.

    The text is searched for each piece of the page in turn, so that words which come twice are found in their place.
    """
    from lxml import etree

    links, at = [], 0
    opened: dict[Any, int | None] = {}
    for event, element in etree.iterwalk(content, events=("start", "end")):
        if event == "start" and _leads_to_a_file(element):
            opened[element] = None
        elif event == "end" and (start := opened.pop(element, None)) is not None:
            links.append((start, at, element.get("href")))
        words = one_line(tidy((element.text if event == "start" else element.tail) or "")).strip("\u200b¶# ")
        if words and (found := _find(words, text, at)):
            at = found[1]
            opened = {link: found[0] if start is None else start for link, start in opened.items()}
    return links


def _find(words: str, text: str, at: int) -> tuple[int, int] | None:
    """Words that come next in the text, apart from the marks of lists and tables, and however they are spaced."""
    start = None
    for word in words.split():
        if (found := text.find(word, at, at + len(word) + _WIDEST_GAP)) < 0:
            return None
        start, at = found if start is None else start, found + len(word)
    return None if start is None else (start, at)


def _leads_to_a_file(element: Any) -> bool:
    is_a_step = not {"next", "prev", "up", "home", "index"}.isdisjoint((element.get("rel") or "").split())
    return element.tag == "a" and not is_a_step and not _ELSEWHERE.match(element.get("href") or "#")


def _is_unseen(element: Any) -> bool:
    is_hidden = element.get("hidden") is not None or re.search(r"display:\s*none", element.get("style") or "")
    return element.tag in _UNSEEN or bool(is_hidden)


def _drop(elements: list[Any]) -> None:
    for element in elements:
        if element.getparent() is not None:
            element.drop_tree()


def _length(element: Any) -> int:
    return len(one_line(element.text_content()))


def _is_prose_section(element: Any) -> bool:
    """Generators make a section's id from its heading, which may be "Share options"."""
    is_named_for_itself = not _BOILERPLATE.search(element.get("class", "")) and element.xpath("(h2 or h3 or h4) and p")
    return bool(is_named_for_itself) and 3 * sum(map(_length, element.iter("a"))) < _length(element)


def _article(root: Any) -> Any:
    total = _length(root)

    def is_boilerplate(element: Any) -> bool:
        if element.tag in _AROUND or element.get("role") in _ROLES:
            return True
        if element.tag == "header":
            return not element.xpath("ancestor::article or ancestor::main or (.//h1 and not(.//a))")
        is_named = _BOILERPLATE.search(f"{element.get('class', '')} {element.get('id', '')}")
        if (
            is_named
            and not _is_prose_section(element)
            and element.tag in ("div", "ul", "section", "span", "a", "p", "form", "table", "td")
        ):
            # A wrapper of the whole page may be called "has-sidebar".
            return 2 * _length(element) < total and not element.xpath(".//article or .//main or .//h1")
        links = element.findall(".//a") if element.tag in ("ul", "p", "td") else []
        return (
            len(links) > 2
            and sum(map(_length, links)) > 0.9 * _length(element)
            and not element.xpath("ancestor::article")
        )

    _drop([element for element in root.iter() if is_boilerplate(element)])
    for path in ("//article", "//main | //*[@role='main']"):
        largest = max(root.xpath(path), key=_length, default=None)
        if largest is not None and 2 * _length(largest) > _length(root):
            has_siblings = largest.xpath("preceding-sibling::article or following-sibling::article")
            return largest.getparent() if has_siblings else largest
    return root


def _pieces(root: Any) -> Iterator[str]:
    """Walked without recursion, since unclosed tags can nest a page thousands deep."""
    pending: list[Any] = [root]
    while pending:
        element = pending.pop()
        if isinstance(element, str):
            yield element
        elif element.tag in ("h1", "h2", "h3", "h4", "h5", "h6"):
            if heading := one_line(element.text_content()).strip("\u200b¶# "):
                yield f"{_BREAK}{'#' * int(element.tag[1])} {heading}{_BREAK}"
        elif element.tag == "table" and not element.xpath(".//table or .//h1 or .//h2 or .//td[count(p) > 1]"):
            rows = ([" ".join(cell.itertext()) for cell in row.xpath("td | th")] for row in element.iter("tr"))
            yield f"{_BREAK}{element.findtext('caption') or ''}\n{table_text(rows)}{_BREAK}"
        elif element.tag == "pre":
            yield f"{_BREAK}{element.text_content()}{_BREAK}"
        else:
            is_in_item = element.tag == "p" and element.getparent().tag == "li"
            edge = " " if is_in_item else _BREAK if element.tag in _BLOCKS or element.tag == "li" else ""
            inside = [part for child in element for part in (child, _flowed(child.tail))]
            pending += reversed(
                [edge, {"li": "- ", "br": "\n"}.get(element.tag, ""), _flowed(element.text), *inside, edge]
            )


def _flowed(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")


def _looks_like(start: str, suffix: str) -> bool:
    return suffix not in markdown.FORMAT.suffixes and bool(_HTML.match(start))


FORMAT = Format(read_html, (".html", ".htm", ".xhtml"), looks_like=_looks_like, is_slow=False)
