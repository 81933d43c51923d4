"""Tables written as records: JSON Lines, Python literals, JSON arrays and N-Triples."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from typing import TextIO
from urllib.parse import unquote

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.rows import MAX_RECORD, BadRow, Row, Rows

DECODER = json.JSONDecoder(strict=False)  # people leave raw tabs and line breaks in strings
PREAMBLE = re.compile(r"(?:\s|//[^\r\n]*+|```[^\r\n]*+)*+")
ARRAY = re.compile(r"\[\s*[{\]]")
WRAPPED_ARRAY = re.compile(
    r'\{[^\[]{0,2000}?"(?:reviews|products|items|data|results|records|rows)"\s*:\s*\[(?=\s*[{\]])', re.I
)
ARRAY_OF_OBJECTS = re.compile(r'(?<!\\)"\s*:\s*\[\s*(?=\{)')
BETWEEN_RECORDS = re.compile(r"(?:[\s,]|//[^\r\n]*+|```[^\r\n]*+)*+")
RECORD_ON_ONE_LINE = re.compile(r"\{[^\r\n]*(?:\},?[ \t]*(?:[\r\n]|$)|[\r\n]\s*\{|$)")
STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+(?:"|(?P<cut>\\?)\Z)|//[^\r\n]*+|[\[\]{}]', re.S)
DEPTH = {"[": 1, "{": 1, "]": -1, "}": -1}
TRIPLE = re.compile(
    r'<([^>]*)>\s*<([^>]*)>\s*(?:<([^>]*)>|"((?:[^"\\]|\\.)*+)"(?:@([\w-]+)|\^\^<[^>]*>)?)\s*\.\s*(?:#.*)?'
)


def read_json_lines(lines: Iterable[str]) -> Rows:
    for number, line in enumerate(lines, 1):
        line = line.strip().removesuffix(",")
        if line and not line.startswith(("//", "```")):
            yield number, _parse_line(line)


def _parse_line(line: str) -> Row | BadRow:
    try:
        if line.startswith("{'") and isinstance(record := python_literal(line), dict):  # Amazon, 2014
            return {str(key): value for key, value in record.items()}
        return _as_row(DECODER.decode(line))
    except json.JSONDecodeError as error:
        return BadRow(f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})")
    except BadRow as fault:
        return fault
    except (RecursionError, ValueError):
        return BadRow("nested too deeply, or an endless number")


def python_literal(text: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):  # of backslashes that escape nothing
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise BadRow("not a valid Python literal, or one nested too deeply") from None


def _as_row(value: object) -> Row | BadRow:
    return value if isinstance(value, dict) else BadRow("not a JSON object")


def read_json_document(stream: TextIO, skip: int, in_array: bool) -> Rows:
    """Stream the objects that follow the first `skip` characters, holding two records' worth of text."""
    opening = stream.read(skip)
    line = 1 + opening.count("\n")
    text, at = "", 0
    while True:
        if len(text) - at < MAX_RECORD and (more := stream.read(MAX_RECORD)):
            text, at = text[at:] + more, 0
        start = BETWEEN_RECORDS.match(text, at).end()  # type: ignore[union-attr]
        line += text.count("\n", at, start)
        if text.startswith("]", start) and in_array:
            if _count_documents(opening + text[start:], stream) > 1:
                raise InvalidInput(
                    f"line {line}: a second JSON document follows the first, as when an API's pages are "
                    "joined. Save each as a file of its own."
                )
            return
        if start == len(text) and not in_array:
            return
        try:
            value, at = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            line += text.count("\n", start, error.pos)
            raise InvalidInput(
                f"line {line} is not valid JSON ({error.msg.removesuffix(' at')}). Look for a stray comma, "
                f"a file cut short, or a record of over {MAX_RECORD:,} characters."
            ) from None
        except (RecursionError, ValueError):
            raise InvalidInput(f"line {line} is nested too deeply or holds an endless number.") from None
        yield line, _as_row(value)
        line += text.count("\n", start, at)


def _count_documents(text: str, rest: TextIO) -> int:
    """The brackets that open at the top level. What surrounds the records may be too large to parse."""
    count = depth = 0
    while text:
        unfinished = ""
        for token in STRING_OR_BRACKET.finditer(text):
            step = DEPTH.get(token[0], 0)
            count += depth == 0 and step > 0
            depth += step
            if token["cut"] is not None:
                unfinished = '"' + token["cut"]
        text = (more := rest.read(MAX_RECORD)) and unfinished + more
    return count


def read_ntriples(lines: Iterable[str]) -> Rows:
    """English and untagged statements, with each IRI cut to its last part."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        if not (match := TRIPLE.fullmatch(line)):
            yield number, BadRow("not a triple of an IRI, an IRI, and an IRI or literal")
            continue
        subject, predicate, resource, literal, language = match.groups()
        if language and language.lower().partition("-")[0] != "en":
            continue
        try:
            value = _unescape(literal) if resource is None else _local_name(resource).replace("_", " ")
            yield number, {"item": _local_name(subject), "relation": _local_name(predicate), "value": value}
        except UnicodeDecodeError:
            yield number, BadRow("a broken backslash escape")


def _unescape(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode("unicode_escape") if "\\" in text else text


def _local_name(iri: str) -> str:
    return unquote(re.split(r"[/#]", _unescape(iri).rstrip("/#"))[-1])
