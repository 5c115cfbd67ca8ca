"""Generalizability in words, tables and figures."""

from reports.record import Benchmark, Finding, Forest, HeatMap, Point, Section, Verdict
from reports.wording import counted
from validity.evidence.drawn import add_line
from validity.evidence.generalizability.judging import rulings_of
from validity.evidence.generalizability.measuring import MeasuredGeneralizability, Transfer
from validity.evidence.generalizability.shifts import CLASSIFICATION
from validity.evidence.references import THORNDIKE
from validity.evidence.verdicts import Ruling, a_fall, listing, number, with_interval
from validity.settings import Settings
from validity.stats.core.multiplicity import CAUTION, clear_sign, simultaneous, size

_NOTABLE_F1 = 0.02


def describe(
    section: Section,
    measured: MeasuredGeneralizability | None,
    rulings: dict[str, Ruling[Transfer]],
    settings: Settings,
) -> None:
    margin = number(settings.threshold("domain_drop"))
    section.rule = (
        f"Yes if, in every other corpus, the correlation with {settings.yardstick} is clearly above zero and falls by "
        f"at most {margin}. No if it clearly falls by more in one, unless the people there vary less and that may "
        "explain it."
    )
    section.limits += [
        "r also falls where people write less or have poorer labels. A model trained in that domain shows how much "
        "is to be had there.",
        "Keeping a low validity does not make it high, and nothing is known of domains not tested.",
    ]
    if measured is None:
        section.missing.append(
            "Generalizability needs labelled people in the training domain and in another: supply a second "
            "--corpus, or scores with a domain column, and name the training domain with --home."
        )
        return
    if measured.unlabelled:
        section.missing.append(f"Validity in {listing(measured.unlabelled)} is not known: supply labels with --truth.")
    elif not measured.transfers:
        section.missing.append("No trait has labels both at home and elsewhere: supply them with --truth.")
    if any("macro_f1" not in line.statistics for line in measured.classes):
        section.missing.append("A shifted threshold shows only where the predictor's own is known: supply --cutoff.")
    section.judgements = [one.judgement(trait, _reason(one, measured.home, margin)) for trait, one in rulings.items()]
    if rulings and measured.unlabelled:
        section.requests.append(f"{settings.label_kind} for the people in {listing(measured.unlabelled)}")
    _add_tables(section, measured)
    if measured.transfers:
        section.findings = _findings(measured, settings) + _shifted_threshold(measured, settings)
        _describe_transfers(section, measured)
    elif measured.shifts:
        _describe_shifts(section, measured)


def _change(one: Transfer, home: str) -> str:
    return (
        f"the correlation for {one.trait} is {number(one.at_home.value)} in {home} and "
        f"{number(one.validity_r.value)} in {one.domain}"
    )


def _reason(ruling: Ruling[Transfer], home: str, margin: str) -> str:
    endings = {
        Verdict.SUPPORTED: f"No domain loses more than {margin}.",
        Verdict.CONTRADICTED: f"That is clearly more than {margin}.",
        Verdict.INCONCLUSIVE: f"These data cannot place the fall within or beyond {margin}.",
    }
    ending = f"It is not clearly above chance in {ruling.basis.domain}." if ruling.ground else endings[ruling.verdict]
    if ruling.ground == "confounded" and (adjusted := ruling.basis.adjusted_r):
        ending = f"But with the covariates held constant, r there is only {with_interval(adjusted)}."
    if ruling.ground == "restricted" and (corrected := ruling.basis.unrestricted_drop):
        ending = (
            f"The people in {ruling.domain} vary less. Corrected for that restriction of range, it is "
            f"{a_fall(corrected)}, if both domains use the same scales."
        )
    one = ruling.basis
    return (
        f"Predicted {one.trait} has r = {number(one.at_home.value)} in {home} and {with_interval(one.validity_r)} in "
        f"{one.domain}, {a_fall(one.drop)}. {ending}"
    )


def _findings(measured: MeasuredGeneralizability, settings: Settings) -> list[Finding]:
    rulings, home, margin = rulings_of(measured, settings), measured.home, settings.threshold("domain_drop")
    if not rulings:
        return []
    found = []
    narrower = (ruling.basis for ruling in rulings if ruling.ground == "restricted")
    if restricted := [one for one in narrower if clear_sign(one.drop) > 0 and clear_sign(one.at_home) > 0]:
        text = f"The people in {restricted[0].domain} vary less, which may be why {_change(restricted[0], home)}."
        found.append(Finding("restricted_range", text, 55))
    cautious = CAUTION * len({ruling.basis.trait for ruling in rulings})
    beyond = [ruling.basis for ruling in rulings if ruling.verdict is Verdict.CONTRADICTED]
    likely = [
        ruling.basis
        for ruling in rulings
        if ruling.ground != "restricted"
        and (ruling.basis.drop.value or 0) > margin
        and clear_sign(simultaneous(ruling.basis.drop, cautious, settings.confidence_level)) > 0
    ]
    if bound := beyond or likely:
        hedge = "" if beyond else f", perhaps by under {number(margin)}"
        traits = listing(dict.fromkeys(one.trait for one in bound))
        text = f"Outside {home}, agreement is lower for {traits}{hedge}: {_change(bound[0], home)}."
        return [*found, Finding("domain_bound", text, 60)]
    above = sum(clear_sign(ruling.basis.validity_r) > 0 for ruling in rulings)
    text = f"Outside {home}, the scores are clearly better than chance in {above} of {counted(len(rulings), 'test')}."
    return [*found, Finding("transfer", text, 45)]


def _shifted_threshold(measured: MeasuredGeneralizability, settings: Settings) -> list[Finding]:
    lines = [line for line in measured.classes if "macro_f1_drop" in line.statistics]
    for found, trait, domain in sorted(lines, key=lambda line: -size(line.statistics["threshold_cost"])):
        cost = simultaneous(found["threshold_cost"], len(lines), settings.confidence_level)
        if clear_sign(cost) > 0 and size(cost) >= _NOTABLE_F1 and clear_sign(found["macro_f1_drop"]) > 0:
            text = (
                f"The cut between high and low on {trait} does not carry over to {domain}. People there are sorted "
                "clearly worse, and moving the cut would help."
            )
            return [Finding("shifted_threshold", text, 50)]
    return []


def _add_tables(section: Section, measured: MeasuredGeneralizability) -> None:
    table = section.table(
        "Validity by domain",
        {
            "validity_r": "r",
            "drop": "Fall from home",
            "unrestricted_drop": "Fall at the same range",
            "transfer_gap": "Behind a model trained here",
        },
        note=f"Home is {measured.home}. Chance is r = 0. With binary labels r is the latent one. The intervals of the "
        "falls allow for the number of domains.",
    )
    for trait, at_home in {one.trait: one.at_home for one in measured.transfers}.items():
        table.add("validity_r", at_home, trait, measured.home)
        for one in (one for one in measured.transfers if one.trait == trait):
            add_line(table, vars(one), trait, one.domain)
    table = section.table(
        "Ranking and threshold",
        CLASSIFICATION,
        note="AUC, which is .50 by chance, depends on ranking alone. Macro-F1 is at the predictor's own threshold; "
        "the new one calls as many people high as the domain has.",
    )
    for line in measured.classes:
        add_line(table, *line)
    table = section.table(
        "Pooled over domains",
        {
            "pooled_r": "Pooled r",
            "new_domain_r": "r in a new domain",
            "i_squared": "Share of spread that is real (I²)",
            "cochran_q": "Cochran's Q",
        },
        note="Home included. A few domains show their spread only roughly.",
        secondary=True,
    )
    for trait, found in measured.pools.items():
        add_line(table, found, trait)
    table = section.table(
        "Scores across domains",
        {"score_shift": "Shift of the scores", "label_shift": "Shift of the labels", "cross_domain_r": "r"},
        note=f"Shifts are from {measured.home}, in pooled SDs. Labels are compared only if binary in both, since "
        "scales may differ. n is that of the smaller domain. Any r is between two scores of the same people.",
        secondary=True,
    )
    for line in measured.shifts:
        add_line(table, *line)


def _describe_transfers(section: Section, measured: MeasuredGeneralizability) -> None:
    home, transfers = measured.home, measured.transfers
    if measured.matrix:
        section.figures.append(_train_by_test(measured))
    others = listing(dict.fromkeys(one.domain for one in transfers))
    section.methods.append(
        f"Validity in the training domain, {home}, was compared with that in {others} by resampling people."
    )
    if any(one.unrestricted_drop for one in transfers):
        section.methods.append("Restriction of range was corrected by case 2 of Thorndike (1949).")
        section.references.append(THORNDIKE)
    if measured.pools:
        section.methods.append(
            "Validities were pooled over domains in a random-effects model (REML), with Knapp-Hartung intervals."
        )


def _train_by_test(measured: MeasuredGeneralizability) -> HeatMap:
    predictors, domains = (list(dict.fromkeys(names)) for names in zip(*measured.matrix, strict=True))
    homes = [measured.homes[predictor] for predictor in predictors]
    return HeatMap(
        "train-by-test",
        "Each predictor's mean correlation with the labels, in each domain",
        [f"{predictor} ({trained})" for predictor, trained in zip(predictors, homes, strict=True)],
        domains,
        [[measured.matrix.get((predictor, domain)) for domain in domains] for predictor in predictors],
        row_axis="Predictor (trained on)",
        column_axis="Tested on",
        outlined=[(row, domains.index(trained)) for row, trained in enumerate(homes) if trained in domains],
        caption=f"Mean r over {listing(measured.shared)}. Each predictor's home is outlined.",
    )


def _describe_shifts(section: Section, measured: MeasuredGeneralizability) -> None:
    """All that can be shown without labels."""
    points = [Point(line.trait, line.statistics["score_shift"], line.domain) for line in measured.shifts]
    title = f"Shift of the scores from {measured.home}"
    section.figures.append(Forest("score-shifts", title, "Cohen's d", points, [Benchmark("no shift", 0)]))
    widest = max(points, key=lambda point: size(point.estimate))
    text = (
        f"From {measured.home} to {widest.series}, predicted {widest.at} shifts most, by "
        f"{with_interval(widest.estimate)} SD. Only labels can tell whether the people differ."
    )
    section.findings.append(Finding("score_shift", text, 30))
    section.methods.append("Mean scores were compared between domains.")
