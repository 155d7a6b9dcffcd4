"""From documents to the words that a fit sees."""

from nptot_core.corpus.builder import CONFLICT, UNCHANGED, SegmentBuilder
from nptot_core.corpus.columns import Column
from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.encoder import Encoder
from nptot_core.corpus.training import TrainingSet, select

__all__ = ["CONFLICT", "UNCHANGED", "Column", "Corpus", "Encoder", "SegmentBuilder", "TrainingSet", "select"]
