"""Which documents an update samples, and how the results of all the others carry over."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus import Corpus, TrainingSet
from nptot_core.corpus.bags import Bags
from nptot_core.corpus.partial_vectors import PartialVectors
from nptot_core.jit import kernel
from nptot_core.result.file import compact
from nptot_core.result.meaning import Meaning
from nptot_core.result.result import Result
from nptot_core.sampler.continuing import Parent
from nptot_core.sampler.meaning_step import Compass, Pull
from nptot_core.sampler.neighbours import Smoothed, smooth
from nptot_core.sampler.posterior import Posterior
from nptot_core.vectors.encoding import Encoding

# A story that builds up slowly shows only over a stretch of old documents: this part of the corpus at most.
_STRETCH_PART, _LONGEST_STRETCH = 0.03, 100_000  # tokens
_VISITS = 4  # the times that a document is sampled again, however small the updates
_FEWEST_TO_SMOOTH = 8000  # vectors; with fewer, and most of the corpus missing, neighbours are far apart
_AGREEMENT = 0.8  # the usual cosine between a smoothed direction and its topic's


@dataclass(frozen=True, eq=False)
class Update:
    """What an update takes from the result before it."""

    previous: Result
    reopened: Booleans  # (D,) the documents whose topics are worked out afresh

    def carried(
        self, rows: sparse.csr_array, origins: Integers, totals: Integers | Booleans
    ) -> sparse.csr_array:
        """(D, K): the old `rows` of the documents that stay closed, in the new order of topics.

        A word that joins the vocabulary lengthens old documents too, so rows are scaled to new `totals`.
        """
        columns = np.argsort(origins)[np.count_nonzero(origins < 0) :].astype(np.int32)
        parts = _carry(
            rows.indptr, rows.indices, rows.data, columns, totals.astype(np.float64), self.reopened
        )
        return sparse.csr_array(parts, (len(totals), len(origins)))

    def compass(self, posterior: Posterior, smoothed: Smoothed | None) -> Compass | None:
        """The chain's or, if none of its documents had a vector, the old directions in the new order."""
        before = parent_of(self.previous, smoothed).compass
        if before is None or posterior.compass is not None:
            return posterior.compass
        origins = posterior.origins
        return before._replace(directions=before.directions[origins] * (origins >= 0)[:, None])

    def meaning(self, of_reopened: Meaning, origins: Integers, documents: Bags) -> Meaning:
        """That of the whole corpus, from what the reopened documents gave."""
        before = self.previous.meaning
        assert before is not None and documents.directions is not None
        n_added = int(np.count_nonzero(documents.directions.rows[len(self.previous.documents) :] >= 0))
        facts = before.facts.model_copy(update={"n_documents": before.facts.n_documents + n_added})
        wordless = of_reopened.wordless + self.carried(before.wordless, origins, documents.lengths == 0)
        return replace(of_reopened, facts=facts, wordless=compact(wordless))


@kernel
def _carry(
    offsets: Integers, topics: Integers, values: Floats, columns: Integers, totals: Floats, reopened: Booleans
) -> tuple[Floats, Integers, Integers]:
    moved, placed = np.empty(len(values), np.float32), np.empty(len(values), np.int32)
    ends, end = np.zeros(len(totals) + 1, np.int32), 0
    for d in range(len(totals)):
        if not reopened[d] and totals[d] > 0:
            total = 0.0
            for entry in range(offsets[d], offsets[d + 1]):
                total += values[entry]
            factor = 1.0 if abs(total - totals[d]) < 0.01 else totals[d] / total
            for entry in range(offsets[d], offsets[d + 1]):
                # An insertion sort, since few topics change places.
                place, column = end, columns[topics[entry]]
                while place > ends[d] and placed[place - 1] > column:
                    moved[place], placed[place] = moved[place - 1], placed[place - 1]
                    place -= 1
                moved[place], placed[place] = values[entry] * factor if total > 0 else 0, column
                end += 1
        ends[d + 1] = end
    return moved[:end], placed[:end], ends


def plan_update(previous: Result, corpus: Corpus, training: TrainingSet) -> Update:
    before, lengths = previous.documents.lengths, np.diff(training.offsets)[: len(previous.documents)]
    reopened = _new_and_recent(previous, corpus)
    # A pool that has grown has more of the old words. Another document may have gained only new ones.
    late = np.flatnonzero(training.words[: training.offsets[len(before)]] >= len(previous.encoder.vocabulary))
    n_late = np.bincount(np.searchsorted(training.offsets, late, "right") - 1, minlength=len(before))
    reopened[: len(before)] |= (lengths - n_late > before) | (lengths > 2 * before)
    return Update(previous, reopened)


def _new_and_recent(previous: Result, corpus: Corpus) -> Booleans:
    """The appended documents, and the stretch of old ones that are nearest to them in time."""
    fitted, n_before = previous.documents, len(previous.documents)
    dates = corpus.times.middle
    added = dates[n_before:] if len(corpus) > n_before else np.sort(dates[corpus.times.dated])[-1:]
    if 2 * np.count_nonzero(np.isnan(added)) >= len(added):
        distances = np.where(fitted.times.dated, np.inf, 0)
    else:
        distances = np.nan_to_num(np.abs(dates[:n_before] - np.nanmedian(added)), nan=np.inf)
    nearest_first = n_before - 1 - np.argsort(distances[::-1], kind="stable")
    tokens = np.cumsum((fitted.lengths * (fitted.counted & ~fitted.held_out))[nearest_first])
    longest = min(_STRETCH_PART, _LONGEST_STRETCH / max(tokens[-1], 1))
    wanted = tokens[-1] * _stretch(int(corpus.tokens.offsets[n_before]), corpus.n_tokens, longest)
    reopened = np.arange(len(corpus)) >= n_before
    reopened[nearest_first[: np.searchsorted(tokens, max(wanted, 1)) + 1]] = True
    return reopened


def _stretch(size_before: int, size: int, longest: float) -> float:
    """The part of the old corpus to sample again: the `longest` each time that the corpus passes a mark.

    The marks are a few to the stretch, so many small updates cost what a few large ones do.
    """
    between_marks = 2 ** int(np.log2(max(longest * size_before / _VISITS, 1)) + 0.5)
    if size // between_marks > size_before // between_marks:
        return longest
    return min(longest, (size - size_before) / max(size_before, 1))


def only_reopened(encoding: Encoding, previous: Result) -> Encoding:
    """The encoding without the documents that stay closed. Which pools have grown is not yet known."""
    corpus = encoding.corpus
    if encoding.source is None or corpus.unpooled is not None:
        return encoding
    reopened = np.flatnonzero(_new_and_recent(previous, corpus))
    needed = corpus.originals[reopened] if encoding.encoder else reopened
    return replace(encoding, wanted=np.intersect1d(encoding.wanted, needed))


def place(update: Update, encoding: Encoding | None, trained: Booleans, threads: int) -> Smoothed | None:
    """The directions of the reopened documents, seen from the centre that the topics' are seen from.

    A few vectors have no near neighbours among themselves, and are left unsmoothed, as `infer` leaves them.
    """
    if (meaning := update.previous.meaning) is None:
        return None
    source, n_documents = meaning.facts.source, len(trained)
    vectors = encoding.vectors() if encoding else None
    positions = np.flatnonzero(update.reopened & (vectors.rows >= 0)) if vectors else np.zeros(0, np.int64)
    values = vectors[positions].present() if vectors else np.zeros((0, source.dimensions), np.float16)
    n_trained, n_closed = int(trained[positions].sum()), int((trained & ~update.reopened).sum())
    if n_trained >= min(_FEWEST_TO_SMOOTH, max(n_closed, 1)):
        some = PartialVectors.of_some(n_documents, positions, values)
        return smooth(source, some, trained, threads, meaning.centre)
    directions = PartialVectors.of_some(n_documents, positions, meaning.directions_of(values))
    return Smoothed(source, directions, meaning.centre, meaning.facts.closeness, None)


def parent_of(previous: Result, smoothed: Smoothed | None) -> Parent:
    fitted, meaning = previous.documents, previous.meaning
    compass, length = None, 0.0
    if meaning and smoothed:
        facts = meaning.facts
        closeness = facts.closeness if smoothed.pairs is None else 1.0
        compass = Compass(meaning.directions, Pull(facts.sharpness / closeness, facts.strength))
        length = _AGREEMENT * closeness * facts.n_documents / len(fitted)
    return Parent(
        previous.topic_word,
        fitted.counts,
        fitted.counted & ~fitted.held_out,
        previous.topic_curves,
        previous.hyperparameters,
        compass,
        length,
    )
