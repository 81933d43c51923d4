"""The gettext catalogues in `locales/`. They are compiled on first use, so a shop can correct one."""

from functools import cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path

from rexha_backend.languages import UNSPACED

LOCALES = Path(__file__).parent / "locales"


@cache
def _translations(language: str) -> GNUTranslations:
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    with (LOCALES / f"{language}.po").open("rb") as file:
        write_mo(compiled := BytesIO(), read_po(file))
    return GNUTranslations(BytesIO(compiled.getvalue()))


class Messages:
    """One language's. The methods have the names that `pybabel extract` looks for."""

    def __init__(self, language: str) -> None:
        self._language, self._translations = language, _translations(language)

    def gettext(self, message: str, **fields: object) -> str:
        return self._translations.gettext(message).format(**fields)

    def ngettext(self, singular: str, plural: str, count: int, **fields: object) -> str:
        return self._translations.ngettext(singular, plural, count).format(count=self.number(count), **fields)

    def number(self, value: float) -> str:
        from babel.numbers import format_decimal

        return format_decimal(value, locale=self._language)

    def joined(self, sentences: list[str]) -> str:
        return ("" if self._language in UNSPACED else " ").join(sentences)
