"""Comparing names whatever their letter case. SQLite, and PostgreSQL without a locale, fold only ASCII."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Any

from django.db import models
from django.db.models.lookups import IContains, Regex

LAST_CASED_LETTER = 0x1E943


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


class FoldedName(models.TextField):
    """The row's `name`, folded as it is saved."""

    def pre_save(self, model_instance: Any, add: bool) -> str:
        return folded(model_instance.name)


@cache
def _letters_by_fold() -> dict[str, list[str]]:
    letters = defaultdict(list)
    for letter in map(chr, range(LAST_CASED_LETTER + 1)):
        if letter.lower() != letter.upper():
            letters[letter.casefold()].append(letter)
    return letters


class _AnyCase(models.Lookup):
    """Takes the place of Django's lookup, with a pattern that spells out each letter's cases."""

    template = "{}"

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        cases = (_letters_by_fold().get(each.casefold(), [each]) for each in unicodedata.normalize("NFC", self.rhs))
        pattern = "".join(f"(?:{'|'.join(map(re.escape, letters))})" for letters in cases)
        return compiler.compile(Regex(self.lhs, self.template.format(pattern)))


@models.CharField.register_lookup
@models.TextField.register_lookup
class Contains(_AnyCase):
    lookup_name = "icontains"

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        if self.rhs.isascii():  # the database's own LIKE is then right, and much faster
            return compiler.compile(IContains(self.lhs, self.rhs))
        return super().as_sql(compiler, connection)


@models.CharField.register_lookup
@models.TextField.register_lookup
class Exact(_AnyCase):
    lookup_name = "iexact"
    template = r"\A{}\Z"
