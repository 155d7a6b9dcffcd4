"""Mailboxes in the mbox format, as mail programs and mailing lists export them."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email import message_from_bytes
from email.errors import MessageError
from email.message import Message
from email.policy import default
from email.utils import parsedate_to_datetime

from nptot_core.errors import InputError
from nptot_core.reading.documents import Skipped
from nptot_core.reading.encodings import settle_encoding
from nptot_core.reading.options import MIB, Limits
from nptot_core.reading.source import Blob, Record, Row, Source

ENVELOPE = re.compile(
    rb"From [^\r\n]{0,200}?(\w{3} \w{3} +\d\d? \d\d?:\d\d[^\r\n]{0,20} \d{4})[^\r\n]{0,99}[\r\n]"
)
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
# Quoted lines, with the line that introduces them.
_QUOTED = re.compile(r"(?:^[^\n>\d]{0,200}\d.{0,300}: *\n\n?)?(?:^>[^\n]*\n?)+", re.MULTILINE)
_FIELDS = {"message-id": "id", "subject": "subject", "from": "sender", "to": "to", "list-id": "list"}


class MailSource(Source):
    """Reads bytes, since each message names its own encoding. Python's `mailbox` would need to seek."""

    def __init__(self, blob: Blob, encoding: str | None, limits: Limits) -> None:
        super().__init__(format="mbox")
        self.text_columns = ["subject", "body"]
        self._blob, self._encoding, self._limits = blob, encoding, limits

    def rows(self) -> Iterator[Row]:
        for number, content in self._messages():
            try:
                yield number, self._record(content)
            except (RecursionError, MessageError):
                yield Skipped(number, "it is not a readable message", "malformed")

    def _messages(self) -> Iterator[tuple[int, bytes]]:
        message, first_line = bytearray(), 0
        with self._blob.open() as stream:
            # Latin-1 keeps every byte, and the wrapper knows every kind of line end.
            lines = io.TextIOWrapper(stream, "latin-1")
            for number, spelt in enumerate(iter(lambda: lines.readline(MIB), ""), 1):
                line = spelt.encode("latin-1")
                line = line if first_line else line.removeprefix(b"\xef\xbb\xbf")
                if ENVELOPE.match(line):
                    if first_line:
                        yield first_line, bytes(message)
                    message, first_line = bytearray(), number
                message += line
                if len(message) > self._limits.max_workbook_bytes:
                    subject = f"the message at line {first_line}"
                    raise self._limits.exceeded("max_workbook_bytes", subject, "leave it out")
        if first_line:
            yield first_line, bytes(message)

    def _record(self, content: bytes) -> Record:
        envelope, _, rest = content.partition(b"\n")
        message = message_from_bytes(_ESCAPED_FROM.sub(rb"\1", rest))
        headers = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
        record = {field: self._header(headers[name]) for name, field in _FIELDS.items() if name in headers}
        if "id" in record:
            record["id"] = record["id"].strip("<> ")
        body = self._body(message).replace("\r\n", "\n")
        own = _QUOTED.sub("", body) if ">" in body else body
        if own != body:
            self.notice("quoted_replies", "Lines that quote another message, with '>', were left out.")
        stamp = ENVELOPE.match(envelope + b"\n")
        return record | {
            "date": _date(headers.get("date", ""), stamp[1].decode("latin-1") if stamp else ""),
            "body": own,
        }

    def _header(self, raw: str) -> str:
        text = " ".join(self._decoded(raw.encode("ascii", "surrogateescape"), None).split())
        # As a subject, which may hold anything: the parser of addresses fails on many that are sent.
        with suppress(ValueError):
            return str(default.header_factory("subject", text)) if "=?" in text else text
        return text

    def _body(self, message: Message) -> str:
        """Its plain text, or failing that its HTML, without attachments."""
        if message.get_content_disposition() == "attachment":
            return ""
        if message.is_multipart():
            parts = [part for part in message.get_payload() if isinstance(part, Message)]
            if message.get_content_subtype() != "alternative":
                return "\n\n".join(filter(None, map(self._body, parts)))
            parts.sort(key=lambda part: part.get_content_type() != "text/plain")
            return next((text for text in map(self._body, parts) if text.strip()), "")
        content = message.get_payload(decode=True)
        if message.get_content_type() not in ("text/plain", "text/html") or not isinstance(content, bytes):
            return ""
        return self._decoded(content, message.get_content_charset())

    def _decoded(self, content: bytes, charset: str | None) -> str:
        if charset and not charset.startswith("utf-8"):
            with suppress(LookupError, ValueError):
                return content.decode(charset)
        try:
            encoding = self._encoding or settle_encoding(io.BytesIO(content), None)
        except InputError:
            encoding = "utf-8"
        return content.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")

    @property
    def fraction(self) -> float:
        return self._blob.fraction()


def _date(sent: str, received: str) -> str:
    try:
        moment = parsedate_to_datetime(sent)
    except (ValueError, OverflowError):
        return received
    # Mail writes -0000 for UTC from a sender whose own zone is unknown.
    return (moment.replace(tzinfo=UTC) if "-0000" in sent else moment).isoformat()
