"""Each kind of evidence in the words of a reader who is not a psychometrician."""

from typing import NamedTuple

from reports.schema import Record, Section
from reports.wording import capitalised


class Question(NamedTuple):
    group: str
    asked: str
    yes: str = "meets the rule"
    """What a score does that gets a Yes."""
    no: str = "fails the rule"
    needs: str = ""
    """What is lacking where it could not be tested."""
    request: str = ""
    """The same as data to ask for."""

    @property
    def unknown(self) -> str:
        """What follows "whether it". Only a Yes must say its limits."""
        return self.yes.replace("the groups compared", "groups").partition(", which")[0]


_MEASURES, _STEADY = "Does it measure the trait?", "Is it steady?"
_USEFUL, _GROUNDS = "Is it of use beyond this test?", "Does it rest on the right things?"
_LABELS = (
    "the same people's answers to a questionnaire",
    "Each person's unrounded scores and answers to every item of an established questionnaire, with age, gender, "
    "site and length of text, also for people who got no score",
)
_OUTCOME = (
    "an outcome for the same people",
    "An outcome that matters to you, recorded by someone who did not see the scores",
)

QUESTIONS = {
    "signal": Question(
        _MEASURES, "Does it track the trait at all?", "tracks the trait", "does not track the trait", *_LABELS
    ),
    "convergent": Question(
        _MEASURES,
        "Can it stand in for {yardstick}?",
        "is strong enough to stand in for {yardstick}",
        "is too weak to stand in for {yardstick}",
        *_LABELS,
    ),
    "discriminant": Question(
        _MEASURES,
        "Does it follow its own trait most?",
        "follows its own trait most",
        "does not follow its own trait most",
        "scores and questionnaire answers for several traits",
        _LABELS[1],
    ),
    "factorial": Question(
        _MEASURES,
        "Are the traits kept apart?",
        "stays apart from the other traits' scores",
        "does not keep the traits apart as it should",
        "scores and questionnaire answers for several traits",
        _LABELS[1],
    ),
    "reliability": Question(
        _STEADY,
        "Does a person get the same score again?",
        "is repeatable",
        "is not repeatable enough",
        "a second score for each person",
        "A second score of the same people, from new text written some weeks later, with both dates",
    ),
    "robustness": Question(
        _STEADY,
        "Does it ignore irrelevant edits?",
        "ignores irrelevant edits",
        "moves with irrelevant edits",
        "scores of the same texts after irrelevant edits",
        "Scores of the same texts after irrelevant edits, such as no punctuation or swapped names",
    ),
    "generalizability": Question(
        _USEFUL,
        "Does it hold up on other kinds of text?",
        "holds up on other kinds of text",
        "weakens on another kind of text",
        "scores and questionnaire answers for two kinds of text",
        "Scores and questionnaire answers both for the kind of text that the model was trained on and for the kind "
        "that you will give it",
    ),
    "criterion": Question(
        _USEFUL,
        "Does it relate to outcomes as expected?",
        "relates to outcomes as expected",
        "does not relate to outcomes as expected",
        *_OUTCOME,
    ),
    "incremental": Question(
        _USEFUL,
        "Does it add to {yardstick}? (Optional)",
        "adds to what {yardstick} says about outcomes",
        "adds nothing of note to {yardstick}, which is no fault in a stand-in",
        "an outcome and questionnaire answers for the same people",
        _OUTCOME[1],
    ),
    "content": Question(
        _GROUNDS,
        "Does it read posts as experts do?",
        "reads posts as experts do",
        "reads posts otherwise than experts do",
        "experts' ratings of single posts",
        "Scores of single posts, so that your own experts can rate the same posts blind",
    ),
    "leakage": Question(
        _GROUNDS,
        "Does it work with personality words hidden?",
        "works with personality words hidden",
        "leans on having seen the labels",
        "texts that name a trait or type, scored with and without those words",
        "Scores of the same texts with and without the words that name a personality trait or type",
    ),
    "fairness": Question(
        _GROUNDS,
        "Does it work alike across groups?",
        "works alike across the groups compared",
        "works differently across groups",
        "each person's group and questionnaire answers",
        "Each person's sex, race or ethnicity and exact age, and the decision that was really made about them, for "
        "rejected people as well as selected ones",
    ),
    "versions": Question(
        "Has it changed?", "Are the scores the same as before?", "is the same as before", "has changed"
    ),
}
_WITHOUT_RETEST = {
    "asked": "Do parts of a person's text agree? (Not a retest)",
    "yes": "agrees across parts of a person's text, which is easier than a retest",
}
TOPICS = {
    "signal": "tracking the trait",
    "discriminant": "keeping traits apart",
    "factorial": "keeping traits apart",
    "reliability": "repeatability",
    "robustness": "irrelevant edits",
    "generalizability": "other kinds of text",
    "criterion": "outcomes",
    "content": "agreement with experts",
    "leakage": "having seen the labels",
    "fairness": "fairness across groups",
}
"""What a score can fail on."""
NO_IS_HARMLESS = ("incremental",)
"""A score that adds nothing to the questionnaire may still be a faithful stand-in."""
BY_CONSEQUENCE = ("signal", "fairness", "reliability", "robustness", "criterion", "generalizability")
"""What somebody who must decide should hear of first. The other kinds follow."""


def yardstick(audit: Record) -> str:
    return "the observers' rating" if audit.provenance.settings.get("labels_by") == "observers" else "the questionnaire"


def question_of(audit: Record, section: Section) -> Question:
    """A kind that this release does not know keeps its own question."""
    if (known := QUESTIONS.get(section.evidence)) is None:
        return Question("Other evidence", section.question)
    if section.evidence == "reliability" and section.rows and all(row.statistic != "retest_r" for row in section.rows):
        known = known._replace(**_WITHOUT_RETEST)
    return Question(*(text.format(yardstick=yardstick(audit)) for text in known))


def evidence_name(section: Section) -> str:
    return capitalised(section.evidence.replace("_", " "))


def consequence(section: Section) -> int:
    """A key to sort by."""
    return (*BY_CONSEQUENCE, section.evidence).index(section.evidence)
