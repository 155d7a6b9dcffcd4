import random

import pytest

from nptot_core.corpus import Corpus, select
from nptot_core.settings import FitSettings

# For each language: sentences, content words that must stay, and function words that must go.
SAMPLES = {
    "en": (
        "The computer research of the state is known in the world.|They won the war and it was over.|"
        "A system for the fire would not be of interest to us.|Many people die when there is no work.",
        "computer research state world war won system fire interest die work",
        "the of is they and was would not when there",
    ),
    "de": (
        "Die Regierung war mit dem Recht nicht zufrieden.|Der Mensch hat keine Zeit für die Familie.|"
        "Es war ein Jahr, in dem sich die Not zeigte.|Wir haben das Ende der Krise noch nicht gesehen.",
        "regierung recht mensch zeit jahr not ende",
        "die war mit dem nicht der für sich das",
    ),
    "fr": (
        "L'État et les personnes sont dans une crise.|La valeur du travail n'est pas dans le salaire.|"
        "Nous avons parlé avec les ministres de l'école.|C'est une réforme qui divise le monde.",
        "état personnes valeur travail école monde",
        "et les sont dans une pas nous avec qui",
    ),
    "es": (
        "El estado de la economía es un problema para el poder.|"
        "Los Estados Unidos y el estado de México no tienen trabajo.|"
        "El valor de la verdad está en el tiempo.|Una parte del estado de Texas votó por la ley.",
        "estado estados poder trabajo valor verdad tiempo",
        "el de la es un para los una del por",
    ),
    "pt": (
        "O estado não tem um sistema de saúde para o povo.|As pessoas estão sem trabalho e com fome.|"
        "Ele disse que o conselho do grupo foi ao governo.|Uma área da cidade também ficou sem água.",
        "estado sistema povo pessoas trabalho conselho grupo área",
        "não um de para com que foi ao uma também",
    ),
    "ru": (
        "Это мир, в котором человек ищет работу.|Жизнь и время не ждут, но мы всё ещё здесь.|"
        "Россия также говорит о том, что война закончилась.|Женщина, которая была у нас, очень любит город.",
        "мир человек жизнь время россия война женщина",
        "это котором не но мы всё ещё также что которая очень",
    ),
    "hi": (
        "सरकार ने किसानों के लिए नई योजना शुरू की है।|उन्होंने कहा कि घर में पानी नहीं है।|"
        "अब दिल्ली में बारिश हो रही है और सड़क बंद हो गई।|चुनाव का परिणाम भी कल होगा लेकिन घर से वोट नहीं।",
        "सरकार किसानों योजना घर पानी बारिश चुनाव",
        "ने के लिए की है उन्होंने कि में नहीं रही गई भी होगा लेकिन अब",
    ),
    "ar": (
        "قال الوزير إن الحكومة في زيارة إلى مصر.|ولكن قوة الجيش على الحدود مع ليبيا.|"
        "وفي هذه المدينة التي كانت فيها الحرب.|هذا هو الاتفاق الذى وقع عليه الرئيس وعليهم تنفيذه أو رفضه.",
        "الوزير الحكومة زيارة قوة الحدود الحرب الاتفاق",
        "إن في إلى ولكن على مع وفي هذه التي فيها الذى عليه وعليهم أو",
    ),
    "zh": (
        "我们的国家已经开始研究新的经济政策。|但是他们认为这个问题在首都也很重要。|"
        "因为世界和平对于所有人民都是必要的。|今天政府正在讨论安全以及教育。",
        "国家 研究 经济 问题 首都 世界 人民 政府 安全",
        "我们 的 已经 但是 他们 这个 在 因为 对于 正在 以及",
    ),
    "ja": (
        "政府は新しい経済の政策を発表しました。|これは東京で行われた研究についての報告です。|その会社がコンピューターを作っている。",
        "政府 経済 政策 東京 研究 会社 コンピューター",
        "は の を これ で です その が",
    ),
    "it": (
        "Il governo non ha una legge per il lavoro.|La vita del paese è nelle mani dei giovani.|"
        "Il ministro dell'economia che parla con gli operai.",
        "governo lavoro vita paese ministro economia",
        "il non una per del nelle dei che con gli",
    ),
}


def sentences(language):
    return SAMPLES[language][0].split("|")


def vocabulary(corpus):
    return set(select(corpus, FitSettings(holdout=0)).vocabulary)


@pytest.mark.parametrize("language", SAMPLES)
def test_function_words_go_and_content_words_stay(language):
    _, content, function = SAMPLES[language]
    corpus = Corpus.from_texts(sentences(language))
    assert corpus.languages == [language]
    assert set(function.split()) <= set(corpus.words)
    kept = vocabulary(corpus)
    assert set(content.split()) - kept == set()
    assert set(function.split()) & kept == set()


@pytest.mark.parametrize("other", ["ar", "zh", "es", "ru"])
def test_two_languages_each_lose_their_own_function_words(other):
    corpus = Corpus.from_texts(sentences("en") + sentences(other))
    assert sorted(corpus.languages) == sorted(["en", other])
    kept = vocabulary(corpus)
    for language in corpus.languages:
        assert set(SAMPLES[language][1].split()) <= kept
        assert not set(SAMPLES[language][2].split()) & kept


def test_war_is_a_word_in_english_documents_only():
    training = select(Corpus.from_texts(sentences("en") + sentences("de")), FitSettings())

    def read(text):
        return [training.vocabulary[word] for word in training.encoder.encode(text)]

    assert read("The war and the people who die") == ["war", "people", "die"]
    assert read("Die Regierung war nicht zufrieden") == ["regierung", "zufrieden"]
    assert (training.words == training.vocabulary.index("war")).sum() == 1


def test_english_quoted_in_another_language_loses_its_function_words():
    kept = vocabulary(Corpus.from_texts([*sentences("de") * 40, "Der Film Lord of the Rings ist nicht neu"]))
    assert {"rings", "not"} <= kept and not {"of", "the"} & kept


def test_the_language_option_overrides_detection():
    assert {"war", "der"} <= vocabulary(Corpus.from_texts(sentences("de"), language="English"))
    assert "the" in vocabulary(Corpus.from_texts(sentences("en"), language="none"))
    assert Corpus.from_texts(["x"], language="pt-BR, en").languages == ["pt", "en"]


def test_acronyms_outlive_the_stop_words_that_they_spell():
    texts = [*sentences("en"), "The WHO asks who is ill", "It is the WHO that warns of the virus"]
    training = select(Corpus.from_texts(texts), FitSettings())
    assert "who" not in training.vocabulary
    assert (training.words == training.vocabulary.index("WHO")).sum() == 2
    assert not any(word.isupper() for word in vocabulary(Corpus.from_texts([text.upper() for text in texts])))


def test_arabic_spellings_and_prefixes_are_one_word():
    texts = [
        "إيران في الحرب",
        "زار إيران من مصر",
        "مصر وإيران على الحدود",
        "ايران مع وزير",
        "الوزير للحرب عن زير زير",
    ]
    training = select(Corpus.from_texts(texts), FitSettings())
    counts = {word: (training.words == n).sum() for n, word in enumerate(training.vocabulary)}
    assert (counts["إيران"], counts["الحرب"], counts["وزير"]) == (4, 2, 1)


def test_a_long_list_word_goes_only_if_it_never_stands_where_nouns_do():
    rng = random.Random(0)
    nouns = [f"noun{n}" for n in range(600)] + ["computer", "research", "state", "world"] * 8

    def sentence():
        a, b, c = rng.choices(nouns, k=3)
        verb = rng.choice(["be", "have", "do"])
        return f"The {a} of the {b} {rng.choice(['must', 'however', 'also'])} {verb} in a {c}."

    kept = vocabulary(Corpus.from_texts([f"{sentence()} {sentence()}" for _ in range(800)]))
    assert {"computer", "research", "state", "world"} <= kept
    assert not {"must", "however", "also"} & kept
