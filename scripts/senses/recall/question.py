"""Reading a query: what it is about, and which days it speaks of."""

import re
from datetime import date
from typing import NamedTuple

from senses.index import literals, tokens
from senses.index.terms import COMMON, RARE, TALK, Term, major_terms_of, terms_of
from senses.notes import written_dates
from senses.notes.text import both_ends
from senses.recall import periods
from senses.recall.periods import Period

_LONGEST_QUERY = 20_000  # Characters.
_LONGEST_TIMED = 500  # In a longer query, a date is more likely pasted than asked about.
# "Today" may be part of a name, and a date may be spelled just as the note spells it, so their words count a little.
_TIME_WORD = 0.3
_DATE = 2.0  # A date stands for the several words that spell it.
# Words that ask what went on, and name no subject.
_ACTIVITY = """
    do done work happen change decide decision learn write record note log save finish ship make add update discuss
    talk get go up on new show list tell summary summarize summarise recap progress activity journal diary daily
    thing stuff anything everything something all far earlier during between morning afternoon evening night me us s
    create read ingest import collect clip article source page wiki vault file web bookmark
    作業 仕事 記録 内容 決定 決 変更 変 更新 進捗 出来事 日記 日報 メモ ノート 話 書 学
    教 見 起 何 事 分 一覧 要約 振 返 行 朝 夜
    追加 作成 作 増 新規 新 加 登録 保存 取込 取 込 入 集 読 調 知
    クリップ クリッピング 記事 資料 ソース ページ 保管庫 ファイル ウェブ ブックマーク インポート 新着 全部 全"""
# Beside a subject, only the verb is sure: a clip may be a video's, and a source may be code.
_CLIPPED = r"(?i)クリップし|\bclipped\b"
_OF_SOURCES = (
    r"(?i)クリッ[プピ]|ブックマーク|記事|資料|ソース|\b(?:clip(?:s|ped|pings?)?|bookmark(?:s|ed)?|articles?|sources?)\b"
)
_OF_WRITING = r"(?i)書|作|\b(?:write|wrote|written)\b"
_OF_ADDING = r"(?i)追加|作成|作[っりる]|新[規着]|インポート|(?<!更)新し|増え|加[えわ]|\b(?:add(?:ed)?|created?|new)\b"


class Question(NamedTuple):
    text: str
    subject: str  # The text without the words that say when.
    period: Period | None
    literals: dict[str, Term]  # Its dates and versions.

    @property
    def asks_only_when(self) -> bool:
        """Whether it is like "what did we do today", which no note answers by its words."""
        if self.period is None:
            return False
        activity = {tokens.stem(word) if word.isascii() else word for word in _ACTIVITY.split()}
        japanese = "|".join(sorted((word for word in activity if not word.isascii()), key=len, reverse=True))
        return activity.issuperset(major_terms_of(re.sub(japanese, " ", self.subject)))

    @property
    def asks_for_sources(self) -> bool:
        """Whether it is like "what did I clip this week"."""
        if self.period is None:
            return False
        if re.search(_CLIPPED, self.subject):
            return True
        return (
            bool(re.search(_OF_SOURCES, self.subject) and not re.search(_OF_WRITING, self.subject))
            and self.asks_only_when
        )

    @property
    def asks_for_additions(self) -> bool:
        return self.asks_only_when and bool(re.search(_OF_ADDING, self.subject))

    def terms(self) -> dict[str, Term]:
        terms = terms_of(re.sub(_CLIPPED, " ", self.subject) if self.period else self.subject)
        if self.period:
            for key, term in terms_of(self.text).items():
                # "Can we deploy on Friday?" is about a rule for all Fridays.
                slight = Term(_TIME_WORD * term.share, TALK, minor=True)
                terms.setdefault(key, term if periods.is_weekday(key) else slight)
        return terms | self.literals


def read(query: str, today: date | None = None) -> Question:
    text = both_ends(query, _LONGEST_QUERY)
    plain = written_dates.normalised(text)
    found = {version: Term(1.0, RARE) for version in literals.versions(plain)}
    for _, _, written in written_dates.dates(plain):
        found[written.term] = Term(_DATE, RARE)
        # The note may leave out the year.
        found.setdefault(written.terms[-1], Term(_TIME_WORD, COMMON, minor=True))
    mentions = periods.mentions(plain, today or date.today()) if len(text) <= _LONGEST_TIMED else []
    if not mentions:
        return Question(text, text, None, found)
    first = min(mention.period.first for mention in mentions)
    last = max(mention.period.last for mention in mentions)
    return Question(text, _without(text, mentions), Period(first, last), found)


def _without(text: str, mentions: list[periods.Mention]) -> str:
    """The text less the mentions. It keeps its capitals, which tell names, unless normalising has moved its letters."""
    plain = written_dates.normalised(text)
    if len(plain) != len(text):
        text = plain
    for start, end, _ in reversed(mentions):
        text = f"{text[:start]} {text[end:]}"
    return text
