"""Find the links from a document to other files, in Markdown, reStructuredText and wiki markup."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from factloom.core.records import DocumentRow

MARKDOWN = (".md", ".markdown", ".mdx")
PAGES = (*MARKDOWN, ".rst", ".html", ".htm", ".xhtml")
_DOCUMENTS = (*PAGES, ".txt", ".adoc", ".org", ".pdf", ".docx", ".pptx", ".epub", ".eml")
_CODE = re.compile(
    r"(?P<link>:doc:`[^`]{1,600}`|`[^`]{1,600}>`_)"
    r"|^[ \t>]*(?P<fence>```|~~~)(?s:.*?)(?:^[ \t>]*(?P=fence)|\Z)|<!--(?s:.*?)(?:-->|\Z)|``?[^`\n]+``?",
    re.MULTILINE,
)
_WORDS = r"(?:[^\[\]]|\[[^\[\]]{0,100}\]){1,300}+"
_TARGET = r"<[^<>\n]{1,300}>|(?:[^\s()]|\([^\s()]{0,100}\)){1,300}+"
_LINK = re.compile(
    rf"""
    \[\[(?P<page>[^\[\]|\#\n]{{1,200}})[^\[\]\n]{{0,200}}\]\]
    | (?<![!\\])\[{_WORDS}\]\((?P<inline>{_TARGET})(?:\s+["'][^\n]{{0,200}}?["'])?\)
    | (?<![!\\\]])\[(?P<words>{_WORDS})\](?:\[(?P<label>[^\[\]]{{0,300}})\])?(?![:(])
    | :doc:`(?:[^`<>]{{0,300}}<)?(?P<role>[^`<>]{{1,300}})>?`
    | `[^`<>]{{1,300}}<(?P<embedded>[^`<>\s]{{1,300}})(?<!_)>`__?
    | <a\s[^<>]{{0,300}}?href=["'](?P<href>[^"'<>]{{1,300}})["'][^<>]{{0,300}}>[^<>]{{1,300}}</a>
    """,
    re.VERBOSE,
)
_DEFINITION = re.compile(rf"^ {{0,3}}\[(?!\^)({_WORDS})\]:[ \t]*({_TARGET})", re.MULTILINE)
_EXTERNAL = re.compile(r"[a-z][a-z\d+.-]*:|//|www\.|[^/]*@|.*[{}$*]|[\w.-]+\.(?:com|org|net|io)(?:/|$)", re.IGNORECASE)
_NAVIGATION = re.compile(
    r"\W*(?:(?:next|prev|previous|back|up|home|top|index|contents|table of contents)(?: page| chapter| section)?\W*$"
    r"|(?:next|prev|previous|up)\W*:|(?:back|return) to\b)|[^\w]*[←«‹⬅]|.*[→»›➡]\W*$",
    re.IGNORECASE,
)
_BAR = re.compile(r"[\s*_]*\0(?:[\s*_]*[|·•>»›/–—-][\s*_]*\0)+[\s*_]*(?:[>»›/][^\0.]{1,60})?")
_LONGEST_BAR = 1_000
_MOST_IN_A_BAR = 20


class Link(NamedTuple):
    """`target` is the id that a file would have, or with `is_name` the name of a wiki's page."""

    start: int
    end: int
    target: str
    is_name: bool = False


def find_links(row: DocumentRow, text: str, anchors: list[tuple[int, int, str]] | None) -> list[Link]:
    """`anchors` are the links that a reader found in markup which the text no longer has."""
    found = sorted(Link(*anchor) for anchor in anchors) if anchors is not None else list(_written(text))
    links = (link if link.is_name else _resolved(link, row) for link in found if not _navigates(link, found, text))
    return [link for link in links if link]


def file_named(written: str, row: DocumentRow) -> str | None:
    """The id of the file that a field's value names, if that is a path with a document's suffix."""
    link = _resolved(Link(0, 0, written), row) if suffix_of(written) in _DOCUMENTS and " " not in written else None
    return link.target if link else None


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _written(text: str) -> Iterator[Link]:
    if "[" not in text and "`" not in text and "<a" not in text:
        return
    prose = _CODE.sub(lambda code: code["link"] or "\1" * len(code[0]), text)
    defined = {_label(text[slice(*match.span(1))]): match[2] for match in _DEFINITION.finditer(prose)}
    for match in _LINK.finditer(prose):
        if page := match["page"]:
            yield from _wiki_link(match, page.strip())
        elif match["words"]:
            label = _label(text[slice(*match.span("label" if match["label"] else "words"))])
            yield from [Link(*match.span(), defined[label])] if label in defined else ()
        else:
            yield Link(*match.span(), match[match.lastgroup or 0])


def _label(words: str) -> str:
    return " ".join(words.casefold().split())


def _wiki_link(match: re.Match[str], page: str) -> Iterator[Link]:
    """A wiki finds a page by its name alone, in whichever folder it is."""
    name = posixpath.basename(page.rstrip("\\"))
    is_code = match["page"][0].isspace() or re.search(r"""[$"=:<>\x01]|^[\d\s,.]*$""", name)
    if is_code or (re.fullmatch(r"\.[a-z][a-z\d]{1,3}", suffix_of(name)) and suffix_of(name) not in _DOCUMENTS):
        return
    is_file = suffix_of(name) in _DOCUMENTS
    yield Link(*match.span(), name if is_file or name[0].isupper() else f"{name}.md", is_name=True)


def _resolved(link: Link, row: DocumentRow) -> Link | None:
    """None for a link that leaves the source, or leads to something other than a document."""
    path = unquote(re.split(r"[#?]", link.target.strip("<> "))[0]).replace("\\", "/")
    own = suffix_of(row.id)
    if not path or _EXTERNAL.match(path) or row.source is None:
        return None
    if path.endswith("/") or posixpath.basename(path) in (".", ".."):
        path += f"/index{own}"
    elif not suffix_of(path) and own in (*MARKDOWN, ".rst") and not posixpath.basename(path).isupper():
        path += own
    if path.startswith("/") and (not row.file or own not in (*MARKDOWN, ".rst")):
        return None
    folder = row.source if path.startswith("/") else posixpath.dirname(row.id)
    id = posixpath.normpath(posixpath.join(folder, path.lstrip("/")))
    # A link up and out of one source may lead into another, whose name is that of its folder.
    is_outside = id.startswith("../") or (bool(row.file) and "/" not in id)
    return None if is_outside or suffix_of(id) not in _DOCUMENTS else link._replace(target=id)


def _navigates(link: Link, links: list[Link], text: str) -> bool:
    """Whether it is a "next" or a "home", or stands in a bar of links such as a breadcrumb trail."""
    written = text[link.start : link.end]
    words = re.split(r"\]|\s<", written)[0]
    start = text.rfind("\n", max(0, link.start - _LONGEST_BAR), link.start) + 1
    end = text.find("\n", link.end, link.end + _LONGEST_BAR)
    end = len(text) if end < 0 else end
    if _NAVIGATION.match(words) or words.startswith("[!["):
        return True
    if end - start > _LONGEST_BAR:
        return False
    line = text[start:end]
    for other in reversed([other for other in _near(links, link) if start <= other.start and other.end <= end]):
        line = f"{line[: other.start - start]}\0{line[other.end - start :]}"
    before = text[start : link.start]
    return bool(_BAR.fullmatch(line) or (len(before) < 20 and before.strip() and _NAVIGATION.match(before)))


def _near(links: list[Link], link: Link) -> list[Link]:
    at = bisect_left(links, link)
    return links[max(0, at - _MOST_IN_A_BAR) : at + _MOST_IN_A_BAR]
