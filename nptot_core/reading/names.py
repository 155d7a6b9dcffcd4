"""What a column's name says about it, in the languages and exports that people bring."""

import re
from dataclasses import dataclass
from functools import lru_cache

from nptot_core.times.names import fold


def _words(listed: str) -> frozenset[str]:
    return frozenset(fold(listed).split())


BODY = _words("""
    text texts fulltext body content contents abstract abstracts ab message msg selftext speech transcript
    tweet tweets toot comment comments review article story response answer feedback post caption paragraph
    sentence utterance narrative statement lyrics document doc quote remarks testimony contribution letter
    texto texte testo tekst inhalt contenido conteudo contenu contenuto corpo cuerpo corps mensaje mensagem
    nachricht kommentar comentario commentaire antwort respuesta resposta reponse rede discurso discours
    beitrag artikel articulo artigo текст содержание сообщение аннотация
    正文 内容 文本 摘要 本文 النص نص المحتوى पाठ
""")
ABSTRACT = _words("abstract abstracts ab аннотация 摘要")
TITLE = _words("""
    title titles ti headline headlines heading subject question titulo titre titel titolo titular manchete
    uberschrift schlagzeile betreff asunto assunto заголовок название
    标题 题目 题名 タイトル العنوان عنوان शीर्षक
""")
SUMMARY = _words("""
    summary description desc snippet teaser lead excerpt synopsis overview subtitle standfirst details notes
    resumo resumen resume zusammenfassung beschreibung descripcion descricao descrizione sommario описание
    简介 描述 الملخص الوصف
""")
NOT_TEXT = _words("""
    author authors autor autores auteur byline creator speaker editor editors affiliation affiliations address
    addresses reference references citation citations cited funding sponsors keyword keywords tags hashtags
    mesh terms categories category url urls link links permalink uri href source journal publisher publication
    conference book series name names username user copyright license rights email emails path file filename
    location agent id ids type language lang mentions image thumbnail flair bio label chemicals count related
""")
# The field tags of bibliographic databases, which are also common words in longer names.
NOT_TEXT_TAGS = _words(
    "af au c1 c3 cr de fu fx rp so em oi ri pa pu ct se sp wc sc we fau ad mh ot jt kw gr cois"
)

PUBLISHED = _words("""
    published publication publish pub pubdate posted issued sent released release delivered publicacion
    publicacao publicado veroffentlicht veroffentlichung erscheinungsdatum erscheinungsjahr публикации
    发布时间 发布日期 发表时间 py dp
""")
DATE = _words("""
    date dates datetime timestamp time ts dt when day utc epoch datum zeit zeitpunkt zeitstempel fecha data
    tijd дата время 日期 时间 日付 日時 날짜 التاريخ تاريخ दिनांक तारीख tarih tanggal createdat
""")
CREATED = _words("created create creation submitted recorded written erstellt creado criado")
YEAR = _words("year yr py jahr ano annee anno jaar rok год 年 年份 السنة वर्ष erscheinungsjahr")
MONTH = _words("month mon mo pd monat mes mois mese maand месяц 月 月份 الشهر")
DAY = _words("day dd tag dia jour giorno dag день 日 اليوم")
CLOCK = _words("time hour clock uhrzeit zeit hora heure ora время 时间 الوقت")
AXIS = _words("time t timestamp period step week wave day month year epoch round age x session chapter")
SECONDARY = _words("""
    updated update modified modification edited edit changed revised revision last end ended closed
    added completed finished until aktualisiert geandert actualizado atualizado lr
""")
NOT_THE_DATE = _words("""
    download downloaded scraped scrape crawled crawl retrieved retrieval fetched fetch accessed access
    collected collection exported export imported ingested inserted indexed extracted harvested loaded
    deposited birth born dob birthday birthdate death died joined join registered expires expiry expiration
    deleted banned approved conference user account author profile abgerufen coleta descarga geburtsdatum
""")
MEASURES = _words("""
    id ids count number num no n nr score length duration pages page volume issue views likes words size
    price amount total code zip phone isbn issn zone timezone offset version elapsed spent reading cited
""")

OWN_ID = (
    "id str",
    "id",
    "doc id",
    "document id",
    "uid",
    "uuid",
    "guid",
    "eid",
    "pmid",
    "ut",
    "identifier",
    "ut unique wos id",
    "docid",
    "key",
    "doi",
)
ITEMS = _words("""
    tweet post status article doc document comment message msg speech review record response paper item story
    news text submission entry unique toot note object
""")
OTHER_TEXTS = _words("parent reply replies retweet retweeted quoted reblog referenced owner")
OTHER_THINGS = OTHER_TEXTS | _words("""
    user users author account sender from speaker member person conversation thread quote
    subreddit channel chat group forum card media entities
    place geo source journal publisher application poll preview profile session party category product link
    customer venue location license organization
""")

# Parts of a dotted name that only wrap the value.
_WRAPPERS = frozenset({"rendered", "value", "$date", "$numberLong", "$oid", "date-parts", "date-time", "$t"})
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)")
_SEPARATORS = re.compile(r"[\s_\-./()\[\]:;,#@?*'\"]+")


@dataclass(frozen=True)
class ColumnName:
    words: tuple[str, ...]
    """Of the last part of a dotted name."""
    foreign: bool
    """It describes something attached to the document, as `user.description` does."""
    depth: int

    def has(self, vocabulary: frozenset[str]) -> bool:
        return not vocabulary.isdisjoint(self.words)

    def is_only(self, vocabulary: frozenset[str]) -> bool:
        return bool(self.words) and vocabulary.issuperset(self.words)

    @property
    def phrase(self) -> str:
        return " ".join(self.words)


def _split(text: str) -> tuple[str, ...]:
    return tuple(filter(None, _SEPARATORS.split(fold(_WORD_BREAK.sub(" ", text)))))


@lru_cache(maxsize=4096)
def parse_name(name: str) -> ColumnName:
    parts = [name] if " " in name else name.split(".")
    while len(parts) > 1 and parts[-1] in _WRAPPERS:
        parts.pop()
    parents = _split(" ".join(parts[:-1]))
    # "_source" is Elasticsearch's wrapper around the document itself.
    foreign = not OTHER_THINGS.isdisjoint(_split(" ".join(part for part in parts[:-1] if part != "_source")))
    words = _split(parts[-1])
    # R writes "Publication Year" as Publication.Year.
    if len(parts) > 1 and not foreign and all(part[:1].isupper() for part in parts):
        return ColumnName(parents + words, False, 0)
    return ColumnName(words, foreign, len(parts) - 1)


_HEADINGS = BODY | TITLE | SUMMARY | DATE | YEAR | PUBLISHED | CREATED | {"id", "author", "url", "tokens"}


def is_familiar(name: str) -> bool:
    """Whether a cell reads like the heading of a column that exports usually have."""
    if len(name) > 60:
        return False
    parsed = parse_name(name)
    return len(parsed.words) <= 2 and parsed.has(_HEADINGS)


def is_row_counter(name: str) -> bool:
    """The index that a data frame adds when it is saved."""
    return name in ("column_1", "Unnamed: 0", "index", "__index_level_0__", "...1", "X")


def fold_name(column: str) -> str:
    """Names match without regard to case or spaces."""
    return "".join(column.casefold().split())


def listing(names: list[str]) -> str:
    shown = ", ".join(repr(name[:80]) for name in names[:40])
    return shown + (f" and {len(names) - 40} more" if len(names) > 40 else "")
