"""Edits that are only format: "10:30" against "half past ten", the place of a currency, the choice of a script."""

from functools import lru_cache

from harness.text.languages import language_for
from harness.text.numbers import Number, find_numbers, reads_as
from harness.text.numbers.currencies import currencies_in
from harness.text.tokens import token_keys, token_range, tokenize
from probes.wording.likeness import Edit, Wording, real_edits, spells_number, without_currencies
from probes.wording.scripts import changes_script
from probes.wording.words import NUMBER_MARK, words_of

_NUMERAL_REACH = 60  # characters
_REACH = 8  # words on either side of an edit that may belong to the same numeral
# Alone, these are not taken for numerals: Charles I, World War I, Henry V.
_ROMAN_LETTERS = ({"i", "the first"}, {"i", "one"}, {"v", "the fifth"}, {"x", "the tenth"})

_tokens = lru_cache(maxsize=1 << 7)(tokenize)


@lru_cache(maxsize=1 << 7)
def _numbers(text: str, language: str) -> list[Number]:
    return find_numbers(text, language, named=True)


def is_formatting(first: str, second: str, edit: Edit, language: str) -> bool:
    spans = [_characters(first, *edit[:2], language), _characters(second, *edit[2:], language)]
    if {first[slice(*spans[0])].lower(), second[slice(*spans[1])].lower()} in _ROMAN_LETTERS:
        return True
    ours, theirs = words_of(first, language).keys, words_of(second, language).keys
    left, right = ours[edit[0] : edit[1]], theirs[edit[2] : edit[3]]
    if spells_number(left, right, language) or changes_script("".join(left), "".join(right), language):
        return True
    if _restates_currency(ours, theirs, edit, language) or _is_same_date(left, right, language):
        return True
    written = [text[slice(*span)].lower() for text, span in zip((first, second), spans, strict=True)]
    if all(each.endswith("second") for each in written):  # "20-second" and "twenty second"
        if any(reads_as(one, token_keys(other), language) for one, other in (written, written[::-1])):
            return True
    return _spells(first, spans[0], second, spans[1], language) or _spells(second, spans[1], first, spans[0], language)


def _is_same_date(left: Wording, right: Wording, language: str) -> bool:
    """As "17 September" and "September the 17th" are."""
    ours, theirs = ([word for word in side if word not in ("the", "of")] for side in (left, right))
    months = language_for(language).months
    is_date = len(ours) == 2 and any(word in months for word in ours) and any(word[0] == NUMBER_MARK for word in ours)
    return is_date and ours == theirs[::-1]


def _restates_currency(ours: Wording, theirs: Wording, edit: Edit, language: str) -> bool:
    """Whether both name the same currency near an amount, and differ only in where, how or how often."""
    i, end_i, j, end_j = edit
    changed = currencies_in(ours[i:end_i] + theirs[j:end_j])
    near, other_near = ours[max(0, i - _REACH) : end_i + _REACH], theirs[max(0, j - _REACH) : end_j + _REACH]
    if not changed & currencies_in(near) & currencies_in(other_near) or all(word[0] != NUMBER_MARK for word in near):
        return False
    return not real_edits(without_currencies(ours[i:end_i]), without_currencies(theirs[j:end_j]), language)[0]


def _characters(text: str, first: int, last: int, language: str) -> tuple[int, int]:
    spans = words_of(text, language).spans
    if first < last:
        return spans[first][0], spans[last - 1][1]
    place = spans[first][0] if first < len(spans) else len(text)
    return place, place


def _spells(digits: str, at: tuple[int, int], words: str, span: tuple[int, int], language: str) -> bool:
    """Whether `at` lies in a numeral, and `span` in several words that read it out."""

    def holds(number: Number) -> bool:
        return number.start <= at[0] and (at[1] <= number.end or (at[0] == at[1] and at[0] <= number.end + 2))

    if not any(map(str.isdigit, digits[max(0, at[0] - _NUMERAL_REACH) : at[1] + _NUMERAL_REACH])):
        return False
    tokens, numbers = _tokens(words), _numbers(digits, language)
    changed = token_range(tokens, *span)
    numerals = [
        digits[number.start - digits.endswith((" -", "−"), 0, number.start) : number.end]
        for number in map(numbers.__getitem__, token_range(numbers, at[0] - 3, at[0] + 1))
        if number.in_digits and holds(number)
    ]
    return bool(changed) and any(
        reads_as(numeral, [token.key for token in tokens[first:last]], language)
        for numeral in numerals
        for first in range(max(0, changed.start - _REACH), changed.start + 1)
        for last in range(max(changed.stop, first + 2), min(len(tokens), changed.stop + _REACH) + 1)
    )
