"""Where a panel of models disagrees with the reference in the same way."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from operator import eq, itemgetter

from msgspec.structs import replace

from harness.data.clips import Clip
from harness.data.targets import Correction, Vote
from harness.spreading import spread
from probes.disagreement.corrections import CONFIRMED, correction_from, original_span, original_text
from probes.disagreement.formatting import is_formatting
from probes.disagreement.rewording import Rewording, readings_around, reworded
from probes.disagreement.sides import ABSTAINED, CORRECTION, side_taken
from probes.disagreement.voting import least_support
from probes.wording.likeness import Edit, Wording, real_edits
from probes.wording.usable import is_usable
from probes.wording.words import words_of

_READ_FOR_A_VOTE = 300  # characters, roughly
_BLOCK = 64  # words


def _touches(edit: Edit, others: Sequence[Edit]) -> bool:
    """`others` are in reading order."""
    first = bisect_left(others, edit[0], key=itemgetter(1))
    return first < len(others) and others[first][0] <= edit[1]


def propose_corrections(clip: Clip, texts: Mapping[str, str | None]) -> list[Correction]:
    """Where enough members agree against the reference to be worth a vote, with the votes. None is applied yet."""
    needed = least_support(len(texts))
    original, language = original_text(clip), clip.lang
    reference = words_of(original, language).keys
    heard: dict[str, Wording] = {}
    edits: dict[str, tuple[Edit, ...]] = {}
    for name, text in texts.items():
        heard[name] = words_of(text or "", language).keys
        if is_usable(reference, heard[name]):
            edits[name] = real_edits(reference, heard[name], language)[1]
            if list(edits.values()).count(()) > len(texts) - needed:
                return []  # too many side with the reference, whatever the others say
    proposals: Counter[Rewording] = Counter()
    proposer: dict[Rewording, tuple[str, Edit]] = {}
    # A voter that writes in both cases words a correction best.
    for name in sorted(edits, key=lambda name: (texts[name] or "").isupper() or (texts[name] or "").islower()):
        for edit in edits[name]:
            if sum(_touches(edit, others) for others in edits.values()) >= needed:
                proposals[proposal := Rewording(edit[0], edit[1], heard[name][edit[2] : edit[3]])] += 1
                proposer.setdefault(proposal, (name, edit))

    def vote(voter: str, proposal: Rewording) -> Vote:
        if voter not in edits:
            return ABSTAINED
        return side_taken(*readings_around(proposal, original, texts[voter] or "", language)[:3], language)

    def voted(proposal: Rewording) -> tuple[int, Edit, Correction] | None:
        votes = {voter: vote(voter, proposal) for voter in texts}
        if (support := list(votes.values()).count(CORRECTION)) < needed:
            return None
        name, edit = proposer[proposal]
        text = texts[name] or ""
        correction = replace(correction_from(original, text, edit, language), votes=votes, found_without=[])
        written = rewording_by(clip, correction)
        unchanged = Rewording(written.start, written.start, ())
        # Some words cannot be changed without their neighbours, as the "dollars" in "$5".
        stands_alone = _differ(clip, unchanged, written) and not _differ(clip, written, proposal)
        return (
            (support, edit, correction) if stands_alone and not is_formatting(original, text, edit, language) else None
        )

    ranked = [proposal for proposal, _ in proposals.most_common()]
    found = filter(None, spread(voted, ranked, lambda _: _READ_FOR_A_VOTE, "vote"))
    return _apart(clip, [(edit, correction) for _, edit, correction in sorted(found, key=lambda entry: -entry[0])])


def _apart(clip: Clip, found: list[tuple[Edit, Correction]]) -> list[Correction]:
    """Of those that touch, the first. A word beside its own repetition can be taken out at either place, which is one change."""
    chosen = []
    by_block: dict[int, list[tuple[Edit, Rewording]]] = defaultdict(list)
    for edit, correction in found:
        written = rewording_by(clip, correction)
        blocks = range(written.start // _BLOCK, written.end // _BLOCK + 1)
        near = {each for block in blocks for each in by_block[block] if written.meets(each[1])}
        if all(not _touches(edit, [other]) and _differ(clip, written, known) for other, known in near):
            chosen.append(correction)
            for block in blocks:
                by_block[block].append((edit, written))
    return chosen


def _differ(clip: Clip, first: Rewording, second: Rewording) -> bool:
    return bool(real_edits(*first.beside(second, words_of(original_text(clip), clip.lang).keys), clip.lang)[0])


def rewording_by(clip: Clip, correction: Correction) -> Rewording:
    """What this correction alone does to the benchmark's reference."""
    return reworded(original_text(clip), original_span(correction), correction.correction, clip.lang)


def as_recorded(clip: Clip, found: list[Correction], recorded: list[Correction]) -> list[Correction]:
    """Each that was found, or the recorded one that gives the same words."""
    reference = words_of(original_text(clip), clip.lang).keys
    known = [(rewording_by(clip, each), each) for each in reversed(recorded)]

    def same_as(own: Correction) -> Correction:
        written = rewording_by(clip, own)
        return next(
            (each for other, each in known if written.meets(other) and eq(*written.beside(other, reference))), own
        )

    return list(map(same_as, found))


def given_corrections(clip: Clip, corrected: str) -> list[Correction]:
    """Where a reference that people corrected says something else than the original."""
    original = original_text(clip)
    edits = real_edits(words_of(original, clip.lang).keys, words_of(corrected, clip.lang).keys, clip.lang)[1]
    return [
        replace(correction_from(original, corrected, edit, clip.lang), status=CONFIRMED, checked_by="given")
        for edit in edits
        if not is_formatting(original, corrected, edit, clip.lang)
    ]
