import random
import unicodedata

import pytest

from nptot_core.corpus.lexicon import Lexicon
from nptot_core.corpus.tokeniser import pieces, words_of
from nptot_core.corpus.tokens import CAPITAL, PAUSE, STOP, UPPER


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Health-care costs, ROSE!", "health care costs rose"),
        ("see https://t.co/Ab1?x=1&y=2 www.bbc.co.uk/news bit.ly/x example.com me@site.org now", "see now"),
        ("cut off http://t.c… or htt…", "cut off or"),
        (
            "<p class='a'>Tom &amp;amp; Jerry&#8217;s caf&eacute;&nbsp;bill</p><br/>end",
            "tom jerry café bill end",
        ),
        ("&lt;a href=&quot;x&quot;&gt;escaped&lt;/a&gt;", "escaped"),
        ("<style>p {color: red}</style>shown<!-- hidden --><script>var x</script>", "shown"),
        ('text <img src="http://cut.off/by the feed', "text"),
        ("if a <b then cost = low and more", "if a b then cost low and more"),
        ("[a link](https://example.org/page) [b]bold[/b] \x1b[32mgreen\x1b[0m", "a link bold green"),
        (
            '#<span>caturday</span> <span class="invisible">https://</span>'
            '<span class="ellipsis">a.de/x</span>',
            "#caturday",
        ),
        ("<span>one</span><span>cell</span> CO<sub>2</sub>", "one cell co2"),
        ("RT @who: #Ebola, #COVID19 and #حلب_تحترق, our #1", "@who #ebola #covid19 and #حلب_تحترق our 1"),
        (
            "the U.S. and U.K.'s AT&T use C++, e-mail, COVID-19 and 5G",
            "the us and uk at&t use c++ e-mail covid-19 and 5g",
        ),
        ("10th 1990s 1234567890 in 2020", "in 2020"),
        (
            "L'État n’a qu'une idée; O'Brien won't, he's Iran's",
            "l état n a qu une idée o'brien won't he iran",
        ),
        (
            "ﬁnal ＦＵＬＬ soft\xadhyphen Acme™ re- \nsults İstanbul",
            "final full softhyphen acme results istanbul",
        ),
        ("भारत सरकार की नई शिक्षा नीति।", "भारत सरकार की नई शिक्षा नीति"),
        ("\u200fالْحُكُومَةُ الجـــديدة، اليوم؟", "الحكومة الجديدة اليوم"),
        ("Росси\u0301я и мир", "россия и мир"),
        ("中国经济持续发展，美国8日称GDP增长", "中国 经济 持续 发展 美国 8 日 称 gdp 增长"),
        ("政府はアプリケーションを発表", "政府 は アプリケーション を 発表"),
        ("รัฐบาลประกาศมาตรการ", "รัฐบาล ประกาศ มาตรการ"),
        ("😀 \0 \ud800 " + "x" * 100, ""),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


def test_composed_and_decomposed_accents_are_one_word():
    assert words_of(unicodedata.normalize("NFD", "Économie São")) == ["économie", "são"]


def test_marks_record_punctuation_and_case():
    lexicon = Lexicon()
    for text in ("Aid for the US, then peace. Next\n\nstep", "", "again"):
        lexicon.add(text)
    _, tokens = lexicon.finish()
    end = PAUSE | STOP
    assert tokens.marks.tolist() == [end | CAPITAL, 0, 0, CAPITAL | UPPER, PAUSE, 0, end | CAPITAL, end, end]
    assert tokens.offsets.tolist() == [0, 8, 8, 9]


def test_short_cuts_give_the_same_words_as_the_full_reading():
    rng = random.Random(0)
    parts = [
        *"abXY19.,:;()[]-'\"#@/&_+?%\\\x7f",
        "word",
        "NASA",
        "com",
        "http://",
        "www.",
        "U.S",
        "e-",
        "10",
        "s",
    ]
    chunks = ["".join(rng.choices(parts, k=rng.randint(1, 6))) for _ in range(6000)]
    lexicon = Lexicon()
    for chunk in chunks:
        lexicon.add(chunk)
    words, tokens = lexicon.finish()
    for chunk, start, end in zip(chunks, tokens.offsets, tokens.offsets[1:], strict=False):
        assert [words[word] for word in tokens.ids[start:end]] == [
            word for word, _ in pieces(chunk) if word
        ], chunk


@pytest.mark.parametrize(
    "unit", ["<script>", "<!--", "<a b ", "a.", "a's'", "a-", "&amp;", "\n ", "[b ", "a@"]
)
def test_long_repetitive_input_is_read_to_the_end(unit):
    assert words_of(unit * 10_000 + " [/ ; end")[-1] == "end"
