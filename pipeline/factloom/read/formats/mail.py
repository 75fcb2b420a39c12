"""Mail: a message or a mailbox. Each attachment that can be read is a document of its own."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from email.utils import getaddresses

from factloom.core.records import digest
from factloom.errors import UnreadableError
from factloom.read.field_dates import optional_date
from factloom.read.formats import read_file
from factloom.read.formats.html import page_of
from factloom.read.limits import MOST_ATTACHMENT_DEPTH
from factloom.read.parts import VAGUE_SUFFIXES, BadPart, File, Format, Part, Parts, as_title
from factloom.text.dates import local_date
from factloom.text.encoding import decode, one_line, tidy

_MAIL = re.compile(
    r"From \S+ +.*\d\d:\d\d.*\n[\w-]+: |(?=(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?i:message-id|mime-version):)"
)
_SEPARATOR = re.compile(rb"(?:\A|(?<=\n))From \S+ +[^\n]*\d\d:\d\d[^\n]*\n")


def read_mail(file: File) -> Parts:
    data = file.data.removeprefix(b"\xef\xbb\xbf")
    data = (file.text().encode() if data[:2] in (b"\xff\xfe", b"\xfe\xff") else data).lstrip()
    if not _SEPARATOR.match(data) or (file.name.lower().endswith(".eml") and len(_SEPARATOR.findall(data)) == 1):
        yield from _message(file, message_from_bytes(data, policy=policy.default), None)
        return
    for number, raw in enumerate(_SEPARATOR.split(data)[1:], 1):
        try:
            message = message_from_bytes(re.sub(rb"(?m)^>(>*From )", rb"\1", raw), policy=policy.default)
            id = _header(message, "message-id").strip("<>") or digest(raw.strip(), length=16)
            parts = list(_message(file, message, id))
        except (UnreadableError, RecursionError) as error:
            cause = str(error) if isinstance(error, UnreadableError) else "it is nested too deeply; remove it"
            parts = [BadPart("", cause)]
        yield from (part._replace(place=", ".join(filter(None, [f"message {number}", part.place]))) for part in parts)


def _message(file: File, message: EmailMessage, id: str | None) -> Iterator[Part | BadPart]:
    if message.get_content_type() in ("multipart/encrypted", "application/pkcs7-mime"):
        raise UnreadableError("it is encrypted; save a decrypted copy")
    people = {name: value for name in ("from", "to", "cc") if (value := _header(message, name))}
    named = (
        f"{name.title()}: {', '.join(person or address for person, address in getaddresses([value]))}"
        for name, value in people.items()
    )
    bodies = (_text(body) for kind in ("plain", "html") if (body := message.get_body((kind,))) is not None)
    text = "\n\n".join(filter(None, ["\n".join(named), next(filter(None, bodies), "")]))
    sent = getattr(message["date"], "datetime", None)
    date = optional_date(sent)
    mail = Part(text, as_title(_header(message, "subject")), date, "mail" if date else None, people, id)
    mail = mail._replace(local_date=local_date(sent))
    yield mail

    for number, attachment in enumerate(message.iter_attachments(), 1):
        is_mail = attachment.get_content_type() == "message/rfc822"
        name = one_line(attachment.get_filename() or "") or (f"{number}.eml" if is_mail else "")
        if not name or attachment.get_content_maintype() in ("image", "audio", "video"):
            continue
        row, place = f"{id}/{name}" if id else name, f"attachment {name}"
        if file.depth == MOST_ATTACHMENT_DEPTH:
            yield BadPart(place, f"it is attached over {MOST_ATTACHMENT_DEPTH} mails deep; save it by itself", row)
            continue
        data = attachment.get_content().as_bytes() if is_mail else attachment.get_payload(decode=True)
        try:
            parts = read_file(
                File(name, data if isinstance(data, bytes) else b"", file.options, file.depth + 1, file.warnings)
            )
        except UnreadableError as error:
            # The mail itself was read, and nobody can mend what is attached to it.
            file.warnings.append(f"its {place} is left out: {error}")
            continue
        for part in parts:
            part = part._replace(
                row=f"{row}/{part.row}" if part.row else row, place=", ".join(filter(None, [place, part.place]))
            )
            yield (
                part._replace(date=date, date_source=mail.date_source, local_date=mail.local_date)
                if isinstance(part, Part) and not part.date
                else part
            )


def _header(message: EmailMessage, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name), "")
    # The library gives up on some malformed headers, whose raw text is still of use.
    with suppress(ValueError, IndexError, AttributeError, TypeError):
        raw = str(message[name] or "")
    return one_line(tidy(raw))


def _text(body: MIMEPart) -> str:
    data = body.get_payload(decode=True)
    data = data if isinstance(data, bytes) else b""
    try:
        text = tidy(data.decode(body.get_content_charset() or "ascii"))
    except (UnicodeDecodeError, LookupError):
        text = decode(data)
    return page_of(text, is_web_page=False).text if body.get_content_subtype() == "html" else text.strip()


def _looks_like(start: str, suffix: str) -> bool:
    return suffix in VAGUE_SUFFIXES and bool(_MAIL.match(start))


FORMAT = Format(read_mail, (".eml", ".mbox"), looks_like=_looks_like)
