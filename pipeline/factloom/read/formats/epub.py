"""EPUB: a book's chapters, in the order of its spine."""

import posixpath
from urllib.parse import unquote

from factloom.errors import UnreadableError
from factloom.read.field_dates import optional_date
from factloom.read.formats.html import page_of
from factloom.read.limits import has_member, open_archive
from factloom.read.parts import File, Format, Part, Parts, as_title
from factloom.text.encoding import decode


def read_epub(file: File) -> Parts:
    from lxml import etree

    archive, parser = open_archive(file.data), etree.XMLParser(resolve_entities=False, no_network=True)
    package_path = (
        etree.fromstring(archive.read("META-INF/container.xml"), parser).find(".//{*}rootfile").get("full-path")
    )
    package = etree.fromstring(archive.read(package_path), parser)
    items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
    paths = [
        posixpath.normpath(posixpath.join(posixpath.dirname(package_path), unquote(item.get("href"))))
        for reference in package.iterfind(".//{*}itemref")
        if "html" in (item := items[reference.get("idref")]).get("media-type", "") and item.get("properties") != "nav"
    ]
    encrypted = archive.read("META-INF/encryption.xml") if "META-INF/encryption.xml" in archive.namelist() else b""
    if any(path.encode() in encrypted for path in paths):
        raise UnreadableError("it is protected by DRM; use a copy without it")
    chapters = (page_of(decode(archive.read(path)), is_web_page=False).text for path in paths)
    title, saved = as_title(package.findtext(".//{*}title")), optional_date(package.findtext(".//{*}date"))
    return [Part("\n\n".join(filter(None, chapters)), title, saved=saved)]


FORMAT = Format(read_epub, (".epub",), has_member("META-INF/container.xml"))
