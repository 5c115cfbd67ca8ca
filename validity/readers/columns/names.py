"""What columns are called, apart from traits."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from reports.record import MEAN


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")

_PERSON = (
    "person|author|auth|user|participant|respondent|candidate|applicant|employee|student|patient"
    "|writer|blogger|speaker|sender|member|account|customer|client|individual|staff|worker"
)
RATER = "rater|observer|informant|judge|annotator|coder|assessor|evaluator|perceiver"
RATER_NAME = re.compile(f"(nameof)?({RATER}|reviewer|interviewer|peer)(id|name|code|number|no|nr|email)?|ratedby")
RATER_COLUMN = re.compile(
    rf"(first|second|third|lead)?(?P<word>{RATER}|reviewer|interviewer|ratedby"
    r"|(?P<relation>manager|supervisor|teacher|team))\d?(id|name|code|number|no|nr|email)?\d?"
)
"""In a person's one row, who rated them. A `relation` does so only if the labels are observers' ratings."""
RATED_NAME = re.compile("target(id|name|code|number|no|nr)?")
ID_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        "person",
        "(ratee|assessee)(id|name|code|number|no|nr)?",
        f"({_PERSON}|subject|subj|sub)(id|code|number|no|nr|key)|id({_PERSON})|pid|uid",
        f"({_PERSON})(name)?|screenname|handle",
        "id|identifier",
    )
]
"""From the surest name down. A post's own `id` so yields to its `author`."""
_EMAIL = f"({_PERSON}|work)?e?mail(address)?"
LAST_RESORT_IDS = [re.compile(pattern) for pattern in ("subject|subj", "case", _EMAIL, "(full)?name")]
NAME_OR_EMAIL = re.compile(f"{_EMAIL}|({_PERSON}|full)?name")
NOT_PEOPLE = word_set(
    "post comment tweet message status link parent thread subreddit row item model run batch request "
    "manager supervisor recruiter rater job position requisition department team company"
)

TEXT_NAMES = word_set(
    "text texts posts post body content message messages comment comments tweet tweets status essay transcript "
    "selftext document fulltext posttext commenttext tweettext utterance"
)
TIME_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        "timestamp|datetime|createdutc|(created|posted|published|sent)(at|on|date|time)?|(post|comment)(date|time)",
        "date",
        "time|day|utc",
    )
]
TYPE_NAMES = word_set("type mbti mbtitype personality personalitytype")
TRAIT_KEY_NAMES = word_set("trait traitname dimension scale construct factor variable measure item")
VALUE_WORDS = word_set("score value rating probability prob estimate response answer")
DERIVED_WORDS = word_set("percentile pct pctl band level category sten stanine z")
"""These mark a score's other forms, which yield to the score itself."""
ROLE_WORDS = {
    "scores": word_set("pred predicted prediction predictions hat inferred model"),
    "labels": word_set("true truth label labels actual self gold observed questionnaire"),
}
"""How one file tells predictions from the labels beside them."""
MAKERS = {
    "scores": ROLE_WORDS["scores"] | word_set("ai llm gpt ml machine algorithm vendor"),
    "labels": ROLE_WORDS["labels"] | word_set("sr selfreport selfreported survey"),
}
"""Who made a score also tells, but only between rivals: `ai_literacy` is no prediction of literacy."""
_ABOUT_THE_ROW = word_set(
    "id age gender sex male female race ethnicity education income industry country zip language lang group "
    "condition cohort site source subreddit forum topic year date time timestamp created utc duration latency ms "
    "seconds progress finished status n num number count posts words wordcount tokens length chars characters "
    "confidence se sd error version batch run seed fold split index row weight cost temperature wave session "
    "latitude longitude years sec at phone"
)

_TEXT_UNIT = "word|token|char|character|sentence|post|comment|tweet|message"
_BACKGROUNDS = {
    "fold": r"(k|cv)?folds?",
    "site": r"site|source|dataset",
    "quantity": rf"age|yob|birth ?year|year of birth|length|len|wc|(n|num)?({_TEXT_UNIT})(s| ?count)",
    "gender": r"gender|sex|female|male",
}


def words(name: str) -> list[str]:
    """`neoOpenness_T1` gives neo, openness, t, 1."""
    return [word.casefold() for word in _WORD.findall(unicodedata.normalize("NFKC", name))]


def word_runs(parts: Sequence[str]) -> list[tuple[int, int]]:
    """The start and end of every run of neighbouring words, the longest first."""
    return [(start, start + size) for size in range(len(parts), 0, -1) for start in range(len(parts) - size + 1)]


def squash(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return "".join(words(name))


def background(name: str) -> str | None:
    """What a word of the name says about who someone is or how much they wrote, as a key of `_BACKGROUNDS`."""
    spaced = " ".join(words(name))
    return next((kind for kind, pattern in _BACKGROUNDS.items() if re.search(rf"\b({pattern})\b", spaced)), None)


def describes_row(name: str) -> bool:
    """Whether a name is that of a demographic or of bookkeeping, and so not of a construct."""
    parts = [word for word in words(name) if not word.isdigit()] or [""]
    # The last word says what a thing is: `response_time`, but `time_management`.
    is_about_the_row = parts[-1] in _ABOUT_THE_ROW or background(name) is not None
    return parts == [MEAN] or parts[0] in {"n", "num", "is"} or (is_about_the_row and parts[0] != "self")


def without_role(name: str) -> str:
    return "".join(word for word in words(name) if not any(word in marks for marks in ROLE_WORDS.values()))


def construct_name(name: str) -> str:
    """`grit` for `Grit Score` and `pred_grit`, but `selfcontrol` for `self_control`."""
    around = VALUE_WORDS.union(DERIVED_WORDS, *ROLE_WORDS.values(), {"mean", "total", "raw"}) - {"self"}
    return "".join(word for word in words(name) if word not in around) or squash(name)


def first_fitting(columns: Iterable[str], patterns: list[re.Pattern[str]]) -> list[str]:
    """The columns that fit the first pattern that any of them fits."""
    squashed = {column: squash(column) for column in columns}
    for pattern in patterns:
        if found := [column for column, name in squashed.items() if pattern.fullmatch(name)]:
            return found
    return []


def for_role(columns: list[str], role: str) -> list[str]:
    """Of rival columns, those that are named for this role, or at least not for the other."""
    roles = {
        column: {name for name, marks in MAKERS.items() if marks.intersection(words(column))} for column in columns
    }
    own = [column for column in columns if roles[column] == {role}]
    return own or [column for column in columns if not roles[column]] or columns


def listed(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, quoted and cut short."""
    quoted = [repr(str(name)[:60]) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
