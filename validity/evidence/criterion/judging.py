"""The rule for criterion evidence."""

from reports.record import Estimate, Standard, Verdict
from validity.evidence.covariates import falls_short
from validity.evidence.criterion.measuring import Claim, MeasuredCriterion, Relation
from validity.evidence.verdicts import Ruling, by_trait
from validity.settings import Hypothesis, Settings
from validity.stats.core.multiplicity import clear_sign, size

_RISING = Standard("Correlation with a positively related outcome", "r with the outcome", least=0)
_FALLING = Standard("Correlation with a negatively related outcome", "r with the outcome", most=0)


def judge(measured: MeasuredCriterion, settings: Settings) -> dict[str, Ruling[Relation | Claim]]:
    """Each trait is judged in the first domain that has something to judge, the home domain first."""
    rulings = []
    judged = [*(claim.relation for claim in measured.claims), *(r for r in measured.relations if r.true)]
    for trait, domain in dict.fromkeys((r.trait, r.domain) for r in judged if r.predicted.value is not None):
        claims = [c for c in measured.claims if (c.relation.trait, c.relation.domain) == (trait, domain)]
        relations = [r for r in measured.relations if (r.trait, r.domain) == (trait, domain) and r.true]
        rulings.append((trait, _ruling(claims, relations, settings)))
    return by_trait(rulings)


def _ruling(claims: list[Claim], relations: list[Relation], settings: Settings) -> Ruling[Relation | Claim]:
    declared = [ruling_on_claim(claim, settings) for claim in claims]
    if unmet := [ruling for ruling in declared if ruling.verdict is not Verdict.SUPPORTED]:
        return min(unmet, key=lambda ruling: ruling.verdict is not Verdict.CONTRADICTED)
    # Scores that relate to nothing meet every hypothesis of no relation, so those alone earn nothing.
    for claim, ruling in zip(claims, declared, strict=True):
        if claim.hypothesis.direction != "none":
            return ruling
    if not relations:
        return declared[0].but("only absences", "only the absence of a relation was declared")

    relations = sorted(relations, key=lambda relation: -size(relation.true or relation.predicted))
    if not (expected := [ruling_on_relation(relation, settings) for relation in relations if is_expected(relation)]):
        caveat = f"{settings.yardstick} itself has no clear relation to any outcome"
        return _shared(relations[0]).but("nothing expected", caveat)
    verdicts = [ruling.verdict for ruling in expected]
    verdict = Verdict.SUPPORTED if 2 * verdicts.count(Verdict.SUPPORTED) >= len(verdicts) else Verdict.INCONCLUSIVE
    return expected[verdicts.index(Verdict.CONTRADICTED if Verdict.CONTRADICTED in verdicts else verdict)]


def is_expected(relation: Relation) -> bool:
    """Whether the labels are clearly related to the outcome."""
    return relation.true is not None and clear_sign(relation.true) != 0


def ruling_on_relation(relation: Relation, settings: Settings) -> Ruling[Relation | Claim]:
    """A relation of the labels is missed if the scores' is opposite, or far short of what their validity implies."""
    assert relation.true is not None
    ruling, own, sign = _shared(relation), relation.predicted, clear_sign(relation.true)
    if (
        ruling.verdict is not Verdict.CONTRADICTED
        and own.value is not None
        and own.low is not None
        and own.high is not None
    ):
        value, *ends = (sign * (relation.implied - end) for end in (own.value, own.low, own.high))
        shortfall = Estimate(value, min(ends), max(ends), own.n, "The r that the validity implies, less the scores'")
        limit = Standard(
            "Shortfall from the correlation expected", "shortfall", most=settings.threshold("criterion_gap")
        )
        short = Ruling.on(ruling.basis, shortfall, limit, ruling.domain, ruling.about, "short")
        if short.verdict is Verdict.CONTRADICTED:
            return short
    return _doubted(ruling, relation)


def ruling_on_claim(claim: Claim, settings: Settings) -> Ruling[Relation | Claim]:
    hypothesis, relation = claim.hypothesis, claim.relation
    standard = _declared(hypothesis, bound(hypothesis, settings))
    about = f"{hypothesis.higher} against {hypothesis.lower or 'the rest'}" if hypothesis.group else _about(relation)
    ruling: Ruling[Relation | Claim] = Ruling.on(claim, relation.predicted, standard, relation.domain, about)
    is_absence = hypothesis.direction == "none" and ruling.verdict is not Verdict.NOT_ASSESSED
    return ruling if is_absence else _doubted(ruling, relation)


def _shared(relation: Relation) -> Ruling[Relation | Claim]:
    """On whether the scores' relation goes the way of the labels'."""
    standard = _FALLING if relation.true and (relation.true.value or 0) < 0 else _RISING
    return Ruling.on(relation, relation.predicted, standard, relation.domain, _about(relation))


def _doubted(ruling: Ruling[Relation | Claim], relation: Relation) -> Ruling[Relation | Claim]:
    if ruling.verdict is Verdict.NOT_ASSESSED:
        return ruling.but("undefined", "the relation cannot be computed from these data")
    if ruling.verdict is not Verdict.CONTRADICTED and is_explained(relation):
        return ruling.but("confounded", "the relation fades once background is allowed for")
    return ruling


def _declared(hypothesis: Hypothesis, limit: float) -> Standard:
    ends = {"positive": (limit, None), "negative": (None, 0 - limit), "none": (-limit, limit)}[hypothesis.direction]
    declared = f"declared {hypothesis.direction.replace('none', 'near zero')}"
    if hypothesis.group:
        return Standard(f"Gap between groups, {declared}", "gap", *ends, unit="SD")
    return Standard(f"Correlation with an outcome, {declared}", "r", *ends)


def _about(relation: Relation) -> str:
    return relation.subject + relation.coding.replace(" (", ", ").removesuffix(")")


def is_explained(relation: Relation) -> bool:
    """Whether the scores' relation to an outcome clearly shrinks, and is no longer clear, given the covariates."""
    adjusted, plain = relation.adjusted, relation.predicted
    return adjusted is not None and falls_short(adjusted, of=plain) and clear_sign(adjusted) != clear_sign(plain)


def bound(hypothesis: Hypothesis, settings: Settings) -> float:
    """The declared size. Without one, any effect has a direction, and a trivial one counts as none."""
    if hypothesis.size is not None:
        return abs(hypothesis.size)
    if hypothesis.direction != "none":
        return 0
    return settings.threshold("criterion_gap" if hypothesis.outcome else "group_gap")
