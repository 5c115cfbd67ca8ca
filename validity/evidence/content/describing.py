"""Content evidence in words and a table."""

from reports.record import Finding, Quotes, Section
from validity.evidence.content.measuring import MeasuredContent, Rated
from validity.evidence.content.words import Words
from validity.evidence.drawn import add_line
from validity.evidence.verdicts import Ruling, in_domain, listing, number, with_interval
from validity.settings import Settings


def describe(
    section: Section, measured: MeasuredContent, rulings: dict[str, Ruling[Rated]], settings: Settings
) -> None:
    least = settings.threshold("content_agreement")
    section.rule = (
        f"Yes if experts' blind ratings of single posts clearly correlate at least {number(least)} with the posts' "
        "scores. No if they clearly correlate less."
    )
    section.limits.append(
        "A word that goes with high scores need not cause them, and any list of words can be made to sound fitting "
        "afterwards. A single post is also less text than the predictor usually sees."
    )
    if not measured.words:
        section.missing.append("Content evidence needs scores of single posts. Give --predictor with --corpus.")
        return
    for words in measured.words:
        _add_words(section, words, settings.min_group)
    section.methods.append(
        "Posts were scored one by one, and the presence of each word was correlated with their scores."
    )
    if not measured.has_ratings:
        section.missing.append(
            "Agreement with experts needs their ratings. Write a blinded sheet with --rating-sheet FILE, and "
            "give it back filled in with --ratings FILE."
        )
        return
    if measured.unmatched:
        section.missing.append(
            f"{measured.unmatched:,} rated posts are not among those that this predictor scored. Give the corpus "
            "and the --seed with which the rating sheet was written."
        )
    if unrated := [trait for trait in measured.traits if trait not in rulings]:
        section.missing.append(f"Too few usable ratings of {listing(unrated)}. Give more with --ratings FILE.")
    table = section.table(
        "Agreement with the raters",
        {"rating_r": "r of mean rating with score", "rater_alpha": "Alpha among raters"},
        note="n counts posts, each by another person. Raters who disagree among themselves limit r.",
    )
    for one in measured.rated:
        add_line(table, vars(one), one.trait, one.domain)
    if rulings:
        _add_ratings(section, [rulings[trait] for trait in measured.traits if trait in rulings], least)


def _add_words(section: Section, words: Words, least_people: int) -> None:
    for title, by_trait in (
        ("Words that go with high and low scores", words.poles),
        ("Posts with the highest and lowest scores", words.posts),
    ):
        section.quotes += [Quotes(title, trait, high, low, words.domain) for trait, (high, low) in by_trait.items()]
    text = (
        f"Of {words.common:,} words and marks that at least {least_people} people{in_domain(words.domain)} use, "
        f"{words.telling:,} clearly go with high or low scores in {words.scored_posts:,} single posts."
    )
    section.findings.append(Finding("content_words", text, 30))


def _add_ratings(section: Section, rulings: list[Ruling[Rated]], least: float) -> None:
    for ruling in rulings:
        one = ruling.basis
        reason = (
            f"Blind ratings of {one.rating_r.n} posts{in_domain(one.domain)} correlate {with_interval(one.rating_r)} "
            f"with their scores, against a least r of {number(least)}."
        )
        section.judgements.append(ruling.judgement(one.trait, reason))
    if any(ruling.basis.rater_alpha.value is None for ruling in rulings):
        section.requests.append("a second expert's ratings of the same posts")
    sizes = listing(f"{with_interval(ruling.basis.rating_r)} for {ruling.basis.trait}" for ruling in rulings)
    section.findings.append(
        Finding("content_agreement", f"Blind ratings of posts correlate with their scores at {sizes}.", 45)
    )
    section.methods.append(
        "Raters who saw neither scores nor labels rated randomly chosen, masked posts from 1 to 5, and their mean "
        "rating was correlated with each post's score. The idea of comparing experts' judgements of posts with a "
        "model's is from Lynn et al. (2020)."
    )
    section.references.append(
        "Lynn, V., Balasubramanian, N., & Schwartz, H. A. (2020). Hierarchical modeling for user personality "
        "prediction: The role of message-level attention. Proceedings of the 58th Annual Meeting of the Association "
        "for Computational Linguistics, 5306–5316."
    )
