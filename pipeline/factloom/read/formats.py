"""Which reader takes a file. What a file holds outranks what it is called."""

import re
from pathlib import PurePosixPath

from factloom.core.settings import SourceOptions
from factloom.errors import UnreadableError
from factloom.read.delimited import has_a_text_column, read_delimited
from factloom.read.epub import read_epub
from factloom.read.html import read_html
from factloom.read.json_rows import read_json
from factloom.read.limits import open_archive
from factloom.read.mail import read_mail
from factloom.read.office import read_presentation, read_word
from factloom.read.parts import BadPart, File, Part, Parts, Reader
from factloom.read.pdf import read_pdf
from factloom.read.sheets import read_parquet, read_workbook
from factloom.read.text import read_markdown, read_plain_text
from factloom.text.encoding import opening

# Raise it when a reader's output changes, so that files are read again.
READER_VERSION = 1


def _read_mail(file: File) -> Parts:
    return read_mail(file, read_file)


_SUFFIXES: dict[Reader, str] = {
    read_plain_text: ".txt .text .rst .log .adoc .org",
    read_markdown: ".md .markdown .mdx",
    read_json: ".json .jsonl .ndjson",
    read_delimited: ".csv .tsv .tab",
    read_html: ".html .htm .xhtml",
    _read_mail: ".eml .mbox",
    read_pdf: ".pdf",
    read_word: ".docx",
    read_presentation: ".pptx",
    read_workbook: ".xlsx .xlsm",
    read_epub: ".epub",
    read_parquet: ".parquet",
}
_BY_SUFFIX = {suffix: reader for reader, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BY_MEMBER: dict[str, Reader] = {
    "word/document.xml": read_word,
    "ppt/presentation.xml": read_presentation,
    "xl/workbook.xml": read_workbook,
    "META-INF/container.xml": read_epub,
}
_BINARY = {read_pdf, read_parquet, *_BY_MEMBER.values()}
_MODERN_FORMS = {
    ".doc": ".docx",
    ".rtf": ".docx",
    ".odt": ".docx",
    ".xls": ".xlsx",
    ".ods": ".xlsx",
    ".ppt": ".pptx",
    ".odp": ".pptx",
    ".msg": ".eml",
}
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype html|html)\b", re.IGNORECASE | re.DOTALL)
_MAIL = re.compile(
    r"From \S+ +.*\d\d:\d\d.*\n[\w-]+: |(?=(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?i:message-id|mime-version):)"
)
_JSON_ROW = re.compile(r'\s*\[?\s*\{\s*"')
SNIFFED_BYTES = 8_192


def read_file(file: File) -> list[Part | BadPart]:
    """Whatever a parser raises over a file costs that file alone."""
    reader = reader_for(file)
    try:
        return list(reader(file))
    except UnreadableError:
        raise
    except RecursionError as error:
        raise UnreadableError("it is nested too deeply to be read; flatten it") from error
    except Exception as error:
        if reader not in _BINARY | {read_html, _read_mail}:
            raise
        raise UnreadableError(f"it is damaged ({type(error).__name__}); restore it, or save it again") from error


def is_slow(file: File) -> bool:
    """Whether its parser is a library's, whose time a damaged file can make endless."""
    return reader_for(file) in _BINARY | {_read_mail}


def check_supported(name: str, start: bytes) -> None:
    """Refuse a file by its first bytes, to spare reading all of a film."""
    if _suffix(name) not in _BY_SUFFIX and not start.startswith((b"PK", b"PAR1", b"\xd0\xcf")):
        reader_for(File(name, start, SourceOptions()))


def reader_for(file: File) -> Reader:
    suffix, data = _suffix(file.name), file.data
    named = _BY_SUFFIX.get(suffix)
    if not data.strip() and named:
        return read_plain_text
    if data.startswith(b"%PDF-") or (named is read_pdf and b"%PDF-" in data[:1_024]):
        return read_pdf
    if data.startswith(b"PAR1") and b"\0" in data[:SNIFFED_BYTES]:
        return read_parquet
    if data.startswith(b"PK\x03\x04"):
        members = set(open_archive(data).namelist())
        if reader := next((reader for member, reader in _BY_MEMBER.items() if member in members), None):
            return reader
        if suffix not in _MODERN_FORMS:
            raise UnreadableError("it is an archive, and no document; unpack it")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise UnreadableError("it is password-protected; save a copy without the password")
        raise UnreadableError(
            f"it is in an old Office format; save it as {_MODERN_FORMS.get(suffix, '.docx, .xlsx or .pptx')}"
        )

    start = opening(data[:SNIFFED_BYTES])
    if _HTML.match(start) and named is not read_markdown:
        return read_html
    if named in _BINARY:
        raise UnreadableError(f"it is damaged, or no {suffix} file at all; restore it, or give it its right extension")
    is_vague = not suffix or suffix in (".txt", ".dat", ".xls")
    if (is_vague or named is read_delimited) and _JSON_ROW.match(start):
        return read_json
    if is_vague and _MAIL.match(start):
        return _read_mail
    if is_vague and has_a_text_column(start):
        return read_delimited
    if named or not suffix:
        return named or read_plain_text
    remedy = f"save it as {_MODERN_FORMS[suffix]}" if suffix in _MODERN_FORMS else "convert it to text"
    raise UnreadableError(f"{suffix} files are not supported; {remedy}, or leave it out with --exclude")


def _suffix(name: str) -> str:
    """What follows the last dot of "Minutes 3.5 final" is no extension."""
    suffix = PurePosixPath(name).suffix.lower().strip()
    return suffix if re.fullmatch(r"\.\d?[a-z][a-z\d]{0,7}", suffix) else ""
