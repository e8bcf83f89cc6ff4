"""Whether two wordings differ in what was said, or only in how it is written."""

import re
from functools import lru_cache
from itertools import islice, product

from rapidfuzz.distance import Indel, Levenshtein

from harness.text.edits import edit_operations
from harness.text.languages import Language, language_for
from harness.text.lexicon import Pronunciation, in_dictionary, pronunciations
from harness.text.numbers import readings
from harness.text.numbers.currencies import currencies_in
from harness.text.numbers.spelled import spells
from probes.wording.anchors import LONG_TEXT
from probes.wording.scripts import CHARACTER, characters_alike
from probes.wording.words import NUMBER_MARK, number_values

Wording = tuple[str, ...]
Edit = tuple[int, int, int, int]  # a half-open stretch of each wording

# Written alike in many languages. Each language's file has the rest.
_CONTRACTIONS = {"ok": ["okay"]}
_INSIDE_NUMBERS = ("dollar", "dollars", "euro", "euros")
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")
_SOUND_ALIKE = [
    {*group.split()}
    for group in (
        "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW",
        "M N NG",
        "S Z",
        "T D",
        "P B",
        "K G",
        "F V",
        "F TH",
        "TH DH",
        "SH ZH CH JH",
        "ER R",
    )
]
_MOST_WORDS_ALIKE = 5
_FARTHEST_MOVE, _FARTHEST_SHORT_MOVE = 20, 3  # words
_LONGEST_STRETCH = 12  # past this, a stretch is plainly other words


@lru_cache(maxsize=1 << 16)
def _spellings(wording: Wording, language: Language) -> set[str]:
    """The letters alone, with contractions written both ways."""
    options, endings = [], language.contracted_endings.items()
    for word in wording:
        in_full = [word.removesuffix(end) + full for end, fulls in endings if word.endswith(end) for full in fulls]
        options.append([word, *(language.contractions.get(word) or _CONTRACTIONS.get(word, in_full))])
    return {re.sub("[' ]", "", "".join(words)) for words in product(*options)}


def _values(wording: Wording, language: Language) -> set[str]:
    """What the numbers of a wording stand for, if nothing else in it is a word of its own."""
    numbers = [values for word in wording if (values := number_values(word))]
    inside = (*_INSIDE_NUMBERS, *language.inside_numbers)
    if not numbers or not all(word[0] == NUMBER_MARK or word in inside for word in wording):
        return set()
    return {" ".join(values) for values in islice(product(*numbers), 256)}


def _negates(left: Wording, right: Wording) -> bool:
    """However alike they sound, "can't" is no spelling of "can", nor "illegal" of "legal"."""
    negated, plain = "".join(left), "".join(right)
    has_prefix = len(plain) > 3 and negated.endswith(plain) and negated.removesuffix(plain) in _NEGATING_PREFIXES
    return has_prefix or negated in (plain + "n't", plain + "'t", plain + "not")


@lru_cache(maxsize=1 << 14)
def _aloud(key: str, language: str) -> list[str]:
    values = number_values(key)
    return readings(values[-1], language)[0].split() if values else [key]


@lru_cache(maxsize=1 << 16)
def _sounds(wording: Wording, language: str) -> list[Pronunciation]:
    words = [word for key in wording for word in _aloud(key, language)]
    options = (pronunciations(word, language) or [()] for word in words)
    return [sum(choice, ()) for choice in islice(product(*options), 8)]


def _sound_distance(left: Pronunciation, right: Pronunciation) -> float:
    """Phones to change, where a like-sounding one counts half."""
    return sum(
        0.5
        if edit.tag == "replace" and any({left[edit.src_pos], right[edit.dest_pos]} <= group for group in _SOUND_ALIKE)
        else 1.0
        for edit in Levenshtein.editops(left, right)
    )


def without_currencies(wording: Wording) -> Wording:
    return tuple(word for word in wording if not currencies_in([word]))


def spells_number(left: Wording, right: Wording, language: str) -> bool:
    """Whether one is a number and the other its words, in a language whose number words get no key."""
    if language_for(language).knows_numbers or language_for(language).numbers_in_characters:
        return False
    for number, words in ((left, right), (right, left)):
        if len(number) == 2 and words and words[0].startswith(number[0]):  # Arabic joins "and" and "with" to a word
            number, words = number[1:], (*words[0].removeprefix(number[0]).split(), *words[1:])
        values = number_values(number[0]) if len(number) == 1 else []
        if any(spells(words, value, language) for value in values if " " not in value):
            return True
        if any(_counts_hundreds(words, value, language) for value in values if value.isdigit()):
            return True
    return False


def _counts_hundreds(words: Wording, value: str, language: str) -> bool:
    """As "nineteen hundred sixty-seven" does for 1967."""
    hundred = language_for(language).hundred_in_years
    if hundred not in words or len(value) not in (3, 4):
        return False

    def says(said: Wording, part: int, unspoken: int) -> bool:
        return bool(part) and alike(said, (f"{NUMBER_MARK}{part}",), language) if said else part == unspoken

    at = words.index(hundred)
    return says(words[:at], int(value[:-2]), unspoken=1) and says(words[at + 1 :], int(value[-2:]), unspoken=0)


@lru_cache(maxsize=1 << 16)
def _amounts(wording: Wording) -> tuple[bool, frozenset[str]]:
    """Whether it has a number, and its currencies."""
    return any(word[0] == NUMBER_MARK for word in wording), currencies_in(wording)


@lru_cache(maxsize=1 << 17)
def alike(left: Wording, right: Wording, language: str) -> bool:
    """Spelling, spacing, contraction, number format, near-homophones and spellings of names."""
    rules = language_for(language)
    if not _spellings(left, rules).isdisjoint(_spellings(right, rules)):
        return True
    (left_counts, ours), (right_counts, theirs) = _amounts(left), _amounts(right)
    has_numbers = left_counts, right_counts
    if ours and theirs and not ours & theirs:
        return False
    if all(has_numbers):
        if ours & theirs:
            left, right = without_currencies(left), without_currencies(right)
        return not _values(left, rules).isdisjoint(_values(right, rules))
    if any(has_numbers) and spells_number(left, right, language):
        return True
    if not "".join(left + right).isascii() and CHARACTER.search("".join(left + right)):
        return characters_alike("".join(left), "".join(right), language)
    if len(left) + len(right) > 4 or _negates(left, right) or _negates(right, left):
        return False
    letters = ["".join(wording) for wording in (left, right)]
    # Nobody knows how an unknown word, mostly a name, is spelled.
    is_name = (
        language == "en"  # the language of the dictionary
        and not any(has_numbers)
        and not all(in_dictionary(word.removesuffix("'s")) for word in left + right)
    )
    similarity = Indel.normalized_similarity(*letters)
    if is_name and len(left) == len(right) == 1 and similarity >= 0.65:
        return True
    for first, second in product(_sounds(left, language), _sounds(right, language)):
        length = max(len(first), len(second))
        allowed = 0.45 * length if is_name else 0.5 if length < 4 else 1.0 if length < 7 else 1.5
        if similarity >= 0.75 and min(map(len, letters)) >= 4:  # spelled nearly alike, and perhaps said so
            allowed = max(allowed, 1.5)
        # Each edit costs at least a half, which rules out most pairs at once.
        could_be = abs(len(first) - len(second)) <= allowed and Levenshtein.distance(first, second) <= 2 * allowed
        if could_be and _sound_distance(first, second) <= allowed:
            # A whole word more is no matter of spelling, however short it is.
            shorter, longer = sorted((left, right), key=len)
            if len(shorter) == len(longer) or not _holds(longer, shorter, language):
                return True
    return False


def _holds(longer: Wording, shorter: Wording, language: str) -> bool:
    """Whether `shorter` matches a part of `longer` better than it matches the whole."""

    def distance(part: Wording) -> float:
        return min(_sound_distance(*pair) for pair in product(_sounds(part, language), _sounds(shorter, language)))

    return min(distance(longer[1:]), distance(longer[:-1])) < distance(longer) + (shorter in (longer[1:], longer[:-1]))


@lru_cache(maxsize=1 << 16)
def _edits_within(left: Wording, right: Wording, language: str) -> tuple[int, tuple[Edit, ...]]:
    """Edit distance, where like wordings match for free."""
    if not left or not right or max(len(left), len(right)) > _LONGEST_STRETCH:
        return max(len(left), len(right)), ((0, len(left), 0, len(right)),) if left or right else ()
    if len(left) == len(right) == 1:
        return (0, ()) if left == right or alike(left, right, language) else (1, ((0, 1, 0, 1),))
    best: dict[tuple[int, int], tuple[float, int, int, bool]] = {(0, 0): (0.0, 0, 0, True)}
    for i, j in list(product(range(len(left) + 1), range(len(right) + 1)))[1:]:
        moves = [
            (best[a, b][0] + 1, a, b, False) for a, b in ((i - 1, j - 1), (i - 1, j), (i, j - 1)) if min(a, b) >= 0
        ]
        bound = min(moves)[0]
        for a, b in product(range(max(0, i - _MOST_WORDS_ALIKE), i), range(max(0, j - _MOST_WORDS_ALIKE), j)):
            # Of equal paths, the one that takes the fewest liberties wins.
            cost = best[a, b][0] + (0.001 * (i - a + j - b) if left[a:i] != right[b:j] else 0)
            if cost < bound and (left[a:i] == right[b:j] or alike(left[a:i], right[b:j], language)):
                moves.append((bound := cost, a, b, True))
        best[i, j] = min(moves)
    edits: list[Edit] = []
    i, j = len(left), len(right)
    while i or j:
        _, a, b, same = best[i, j]
        if not same:
            end = edits.pop()[1::2] if edits and edits[-1][::2] == (i, j) else (i, j)
            edits.append((a, end[0], b, end[1]))
        i, j = a, b
    return round(best[len(left), len(right)][0]), tuple(reversed(edits))


def real_edits(left: Wording, right: Wording, language: str) -> tuple[int, tuple[Edit, ...]]:
    """How many words really differ, and where."""
    if left == right:
        return 0, ()
    is_long = max(len(left), len(right)) > LONG_TEXT  # and would fill the memory if it were kept
    return (_real_edits.__wrapped__ if is_long else _real_edits)(left, right, language)


@lru_cache(maxsize=1 << 12)
def _real_edits(left: Wording, right: Wording, language: str) -> tuple[int, tuple[Edit, ...]]:
    stretches: list[list[int]] = []
    for block in edit_operations(left, right).as_opcodes():
        if block.tag != "equal":
            i, end_i, j, end_j = block.src_start, block.src_end, block.dest_start, block.dest_end
            # A number takes the small words beside it along: "a hundred" and "100".
            if i and j and left[i - 1][0] == NUMBER_MARK:
                i, j = i - 1, j - 1
            if end_i < len(left) and end_j < len(right) and left[end_i][0] == NUMBER_MARK:
                end_i, end_j = end_i + 1, end_j + 1
            if stretches and i <= stretches[-1][1]:
                i, _, j, _ = stretches.pop()
            stretches.append([i, end_i, j, end_j])
    total, edits = 0, []
    for i, end_i, j, end_j in stretches:
        cost, inside = _edits_within(left[i:end_i], right[j:end_j], language)
        total += cost
        edits += [(i + a, i + b, j + c, j + d) for a, b, c, d in inside]
    return total, _with_moves_whole(left, right, edits)


def _with_moves_whole(left: Wording, right: Wording, edits: list[Edit]) -> tuple[Edit, ...]:
    """Words that leave one place for another make one edit: half of it would drop them, or say them twice."""
    whole: list[Edit] = []
    for index, (i, end_i, j, end_j) in enumerate(edits):
        first = i, j
        for a, end_a, b, end_b in map(edits.__getitem__, reversed(range(index))):
            if i - end_a > _FARTHEST_MOVE:
                break
            moved = {*left[a:end_a]} & {*right[j:end_j]} | {*right[b:end_b]} & {*left[i:end_i]}
            # One short word is often wrong twice in a sentence, and so has moved only if it is near.
            is_telling = len(moved) > 1 or any(len(word) > 3 or word[0] == NUMBER_MARK for word in moved)
            if is_telling or (moved and i - end_a <= _FARTHEST_SHORT_MOVE):
                first = a, b
        while whole and (whole[-1][1], whole[-1][3]) > first:
            first = min(first, whole.pop()[::2])
        whole.append((first[0], end_i, first[1], end_j))
    return tuple(whole)
