"""Criterion evidence in words, tables and figures."""

from reports.record import Benchmark, Finding, Forest, Point, Section, Verdict
from reports.wording import capitalised, counted
from validity.evidence.criterion.judging import bound, is_expected, ruling_on_claim, ruling_on_relation
from validity.evidence.criterion.measuring import Claim, MeasuredCriterion, Relation
from validity.evidence.drawn import add_line
from validity.evidence.verdicts import Ruling, in_domain, listing, number, with_interval
from validity.settings import Settings
from validity.stats.core.multiplicity import clear_sign, simultaneous, size, stands_out

_PANELS = 6


def describe(
    section: Section, measured: MeasuredCriterion, rulings: dict[str, Ruling[Relation | Claim]], settings: Settings
) -> None:
    section.rule = (
        "Yes if every declared expectation clearly holds; No if one clearly fails. Otherwise, Yes if the scores show "
        f"at least half the clear relations that {settings.yardstick} has; No if one is opposite, or over "
        f"{number(settings.threshold('criterion_gap'))} weaker than expected at their accuracy."
    )
    section.limits += [
        "An outcome that shows in the text itself can be predicted without measuring any trait.",
        "Relations that were not declared beforehand are exploratory.",
    ]
    section.missing += [unusable.sentence(settings) for unusable in measured.unusable]
    section.missing += [
        f"A hypothesis names the group {group.level} of {group.column}, which is absent or has fewer than "
        f"{settings.min_group} people{in_domain(group.domain)}. Those large enough: "
        f"{listing(group.large_enough) or 'none'}."
        for group in measured.absent
    ]
    if not (measured.relations or measured.claims):
        section.missing.append(
            "Criterion evidence needs something that the traits should predict: supply --covariates with "
            "--outcome, or --hypotheses FILE."
        )
        return
    if not (measured.claims or any(relation.true for relation in measured.relations)):
        section.missing.append(
            "Nothing says how the scores should relate to the outcomes: supply --truth to compare them with the "
            "labels, or declare it with --hypotheses FILE."
        )
    section.judgements = [ruling.judgement(trait, _reason(ruling, settings)) for trait, ruling in rulings.items()]
    if idle := [trait for trait, ruling in rulings.items() if ruling.ground in ("nothing expected", "only absences")]:
        section.requests.append(f"outcomes that are known to go with {listing(idle)}, for the same people")
    section.findings = _findings(measured, settings)
    _add_tables(section, measured, settings)
    _add_figures(section, measured)
    if measured.relations:
        section.methods.append(
            f"Scores were correlated with {listing(dict.fromkeys(r.subject for r in measured.relations))}."
        )
    section.methods.append(
        "Relations with other variables were read as construct evidence (Cronbach and Meehl, 1955), with Bonferroni "
        "intervals over each trait's relations."
    )
    section.references.append(
        "Cronbach, L. J., & Meehl, P. E. (1955). Construct validity in psychological tests. "
        "Psychological Bulletin, 52(4), 281–302."
    )


def _subject(relation: Relation) -> str:
    return relation.subject + relation.coding + in_domain(relation.domain)


def _related(relation: Relation, settings: Settings) -> str:
    text = f"Predicted {relation.trait} correlates {with_interval(relation.predicted)} with {_subject(relation)}"
    return f"{text}, and {settings.yardstick} {with_interval(relation.true)}." if relation.true else f"{text}."


def _expectation(claim: Claim, settings: Settings) -> str:
    limit = bound(claim.hypothesis, settings)
    wanted = {
        "positive": f"above {number(limit)}",
        "negative": f"below {number(-limit)}",
        "none": f"within {number(limit)} of zero",
    }
    return f"{'r' if claim.hypothesis.outcome else 'd'} {wanted[claim.hypothesis.direction]}"


def _declared(claim: Claim, settings: Settings) -> str:
    return (
        f"Predicted {claim.relation.trait} was declared to have {_expectation(claim, settings)} for "
        f"{_subject(claim.relation)}, and has {with_interval(claim.relation.predicted)}."
    )


def _miss(ruling: Ruling[Relation | Claim], relation: Relation) -> str:
    if ruling.ground == "short" and ruling.estimate:
        expected = number(relation.implied)
        return f"That falls {with_interval(ruling.estimate)} short of the {expected} expected at its accuracy."
    return "That is the opposite direction."


def _reason(ruling: Ruling[Relation | Claim], settings: Settings) -> str:
    basis = ruling.basis
    relation = basis.relation if isinstance(basis, Claim) else basis
    opening = _declared(basis, settings) if isinstance(basis, Claim) else _related(basis, settings)
    if ruling.ground == "confounded" and relation.adjusted:
        return f"{opening} But with the covariates held constant, r is {with_interval(relation.adjusted)}."
    if ruling.ground == "only absences":
        return f"{opening} Noise would do as well: declare a relation too."
    if ruling.ground == "nothing expected":
        return f"{opening} The labels have no clear relation that the scores should share."
    endings = {
        Verdict.SUPPORTED: "The scores show at least half of the labels' clear relations, and clearly miss none.",
        Verdict.CONTRADICTED: _miss(ruling, relation),
        Verdict.INCONCLUSIVE: "These data cannot show whether the scores have that relation.",
    }
    return opening if isinstance(basis, Claim) else f"{opening} {endings[ruling.verdict]}"


def _findings(measured: MeasuredCriterion, settings: Settings) -> list[Finding]:
    found = []
    if claims := measured.claims:
        verdicts = [ruling_on_claim(claim, settings).verdict for claim in claims]
        held, failed, unclear = map(verdicts.count, (Verdict.SUPPORTED, Verdict.CONTRADICTED, Verdict.INCONCLUSIVE))
        total = counted(len(claims), "declared expectation")
        text = f"Of {total}, {held} held, {failed} failed and {unclear} stayed unclear."
        found.append(Finding("hypotheses", text, 60 if failed else 50))
    compared = sorted((r for r in measured.relations if r.true), key=lambda r: -size(r.true or r.predicted))
    if not compared:
        strongest = max(measured.relations, key=lambda relation: size(relation.predicted), default=None)
        if strongest and not claims:
            found.append(Finding("criterion", f"{_related(strongest, settings)} Nothing was declared of it.", 30))
        return found

    expected = [(relation, ruling_on_relation(relation, settings)) for relation in compared if is_expected(relation)]
    declared = {claim.relation.trait for claim in claims if claim.hypothesis.direction != "none"}
    for relation, ruling in expected:
        if ruling.verdict is Verdict.CONTRADICTED and relation.trait not in declared:
            text = f"{_related(relation, settings)} {_miss(ruling, relation)}"
            found.append(Finding("criterion_mismatch", text, 60))
            break
    shown = sum(ruling.verdict is Verdict.SUPPORTED for _, ruling in expected)
    relations = counted(len(expected), "clear relation") if expected else "no clear relation"
    tally = f"{capitalised(settings.yardstick)} has {relations} to outcomes"
    tally += " in all the corpora together" if len({relation.domain for relation in compared}) > 1 else ""
    tally += f", and the scores clearly share {shown or 'none'}." if expected else "."
    return [*found, Finding("criterion", tally, 50 if expected else 30), *_beyond_the_labels(compared, settings)]


def _beyond_the_labels(relations: list[Relation], settings: Settings) -> list[Finding]:
    margin, level = settings.threshold("criterion_gap"), settings.confidence_level
    for relation in sorted(relations, key=lambda relation: -size(relation.error or relation.predicted)):
        if relation.error and stands_out(simultaneous(relation.error, len(relations), level), margin):
            is_better = relation.difference and clear_sign(relation.difference) == clear_sign(relation.predicted) != 0
            how = "more strongly than {} does" if is_better else "beyond what it shares with {}"
            text = (
                f"Predicted {relation.trait} relates to {_subject(relation)} {how.format(settings.yardstick)}. It may "
                "read a bias, another trait, or what the labels miss."
            )
            return [Finding("error_predicts_outcome", text, 45)]
    return []


def _add_tables(section: Section, measured: MeasuredCriterion, settings: Settings) -> None:
    columns = {
        "pearson_r": "Scores",
        "truth_r": "Labels",
        "r_difference": "Scores minus labels",
        "error_r": "Prediction error",
        "adjusted_r": "Scores, covariates held constant",
        "shortfall": "Shortfall, where too large",
    }
    codings = dict.fromkeys(f" Coding: {r.subject}{r.coding}." for r in measured.relations if r.coding)
    table = section.table(
        "Correlations with outcomes",
        columns,
        note="An imperfect predictor weakens every relation. The error is the part of the scores that the labels do "
        "not explain. With binary labels, their r is that of the latent trait. The scores' and labels' intervals "
        "allow for the number of outcomes." + "".join(codings),
        detail_heading="Outcome",
        digits=dict.fromkeys(columns, 2),
    )
    for r in measured.relations:
        ruling = ruling_on_relation(r, settings) if is_expected(r) else None
        short = ruling.estimate if ruling and ruling.ground == "short" else None
        found = dict(zip(columns, (r.predicted, r.true, r.difference, r.error, r.adjusted, short), strict=True))
        add_line(table, found, r.trait, r.domain, r.subject)
    columns = {"hypothesis_prediction": "Scores", "hypothesis_truth": "Labels"}
    table = section.table("Declared hypotheses", columns, detail_heading="Hypothesis")
    for claim in measured.claims:
        r = claim.relation
        detail = f"{r.subject}, {_expectation(claim, settings)}: {ruling_on_claim(claim, settings).verdict.answer}"
        add_line(table, dict(zip(columns, (r.predicted, r.true), strict=True)), r.trait, r.domain, detail)


def _add_figures(section: Section, measured: MeasuredCriterion) -> None:
    def points(relation: Relation, line: str, panel: str = "") -> list[Point]:
        series = {"Scores": relation.predicted, "Labels": relation.true}
        return [Point(line, estimate, name, panel) for name, estimate in series.items() if estimate]

    by_size = sorted(measured.relations, key=lambda r: -max(size(r.predicted), size(r.true or r.predicted)))
    if panels := list(dict.fromkeys(map(_subject, by_size))):
        shown = [
            p for r in measured.relations if _subject(r) in panels[:_PANELS] for p in points(r, r.trait, _subject(r))
        ]
        cut = f"The {_PANELS} outcomes with the strongest relations." if panels[_PANELS:] else ""
        section.figures.append(
            Forest(
                "criterion",
                "Scores and labels against outcomes",
                "r",
                shown,
                [Benchmark("no relation", 0)],
                cut,
            )
        )
    contrasts = (claim.relation for claim in measured.claims if claim.hypothesis.group)
    if shown := [point for r in contrasts for point in points(r, f"{r.trait}, {_subject(r)}")]:
        title = "Gaps between groups that should differ"
        section.figures.append(Forest("known-groups", title, "Gap, in SDs (d)", shown, [Benchmark("no gap", 0)]))
