"""The rule for content evidence."""

from reports.record import Standard
from validity.evidence.content.measuring import MeasuredContent, Rated
from validity.evidence.verdicts import Ruling, by_trait
from validity.settings import Settings


def judge(measured: MeasuredContent, settings: Settings) -> dict[str, Ruling[Rated]]:
    """Each trait is judged in the first domain that has usable ratings of it."""
    standard = Standard(
        "r between experts' ratings of posts and their scores", "r", settings.threshold("content_agreement")
    )
    return by_trait((one.trait, Ruling.on(one, one.rating_r, standard, one.domain)) for one in measured.rated)
