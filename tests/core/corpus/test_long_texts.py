import tracemalloc

from nptot_core.corpus.lexicon import Lexicon


def test_a_long_text_gives_all_its_words_in_a_few_times_its_size():
    words = ["alpha", "be", "gammadelta", "epsilon", "zet", "omicron"] * 150_000
    text, lexicon = "\u00a0\n ".join(words), Lexicon()
    tracemalloc.start()
    lexicon.add(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    found, tokens = lexicon.finish()
    assert [found[word] for word in tokens.ids] == words
    assert peak < 4 * len(text)
