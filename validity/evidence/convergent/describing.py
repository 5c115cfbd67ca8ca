"""Convergent evidence in words."""

from reports.record import Finding, Section, Verdict
from validity.evidence.benchmark_notes import cite_review
from validity.evidence.convergent.label_notes import add_facets, add_raters, add_sources
from validity.evidence.convergent.measuring import Agreement, InDomain, MeasuredConvergent
from validity.evidence.convergent.showing import add_figures, add_tables
from validity.evidence.references import THORNDIKE
from validity.evidence.verdicts import Ruling, in_domain, listing, number, with_interval
from validity.settings import Settings

NARROW_SPREAD = 0.1
"""Even a calibrated predictor has a spread ratio of only r, so it takes less than this to stand out."""
_STEADY_COUNT = 50
"""A share of fewer people is uncertain by more than about 14 in 100."""
_NOTABLE_SHARE = 0.1
_NOTABLE_FALL = 0.05
_VISIBLY_NEGATIVE = -0.005


def describe(
    section: Section, measured: MeasuredConvergent, rulings: dict[str, Ruling[Agreement]], settings: Settings
) -> None:
    least = number(settings.threshold("convergent_r"))
    section.rule = (
        f"Yes if the correlation (r) with {settings.yardstick} is clearly at least {least}, and No if it is clearly "
        "less. Published advice: avoid a stand-in under .50, and prefer one above .70."
    )
    section.limits += [
        "Agreement is with these labels in these people, and says little about any one person.",
        "The answer is Unclear if it changes once people without a score, or a restricted range, are allowed for.",
    ]
    if not measured.domains:
        section.missing.append("This needs labels for the predicted traits: give them with --truth or in the corpus.")
        return
    if measured.unlabelled:
        section.missing.append(f"No labels for {listing(measured.unlabelled)}: add them to --truth.")
        section.requests.append(f"{settings.label_kind} of {listing(measured.unlabelled)}, for the same people")
    section.judgements = [one.judgement(trait, _reason(one, least, settings)) for trait, one in rulings.items()]
    home = measured.domains[0]
    facets = {facet.name for facet in home.facets}
    main = [one for one in home.traits if one.trait not in facets] or home.traits
    if ranked := sorted((one for one in main if one.r.low is not None), key=lambda one: one.r.value or 0):
        section.findings.append(_agreement(home, ranked, settings))
        section.for_one_person = _top_fifth([one for one in ranked if not one.is_binary] or ranked, settings)
        section.findings += [Finding("top_fifth", text, 30) for text in section.for_one_person]
    if any(one.is_binary for one in ranked):
        section.rule += " For high-or-low labels, r is with the trait behind them."
        section.requests.append("the full scores from which people were labelled high or low")
    section.findings += _selection(home) + _remarks(home)
    add_tables(section, measured)
    add_figures(section, measured, settings)
    _add_methods(section, [one for domain in measured.domains for one in domain.traits], settings)
    add_sources(section, measured.domains, settings)
    add_raters(section, measured.domains, settings)
    add_facets(section, measured.domains, settings)


def _reason(ruling: Ruling[Agreement], least: str, settings: Settings) -> str:
    one, selection = ruling.basis, ruling.basis.selection
    text = f"{'Latent r' if one.is_binary else 'r'} is {ruling.printed}{in_domain(one.domain)}"
    if one.is_binary and (share := settings.stated_prevalence(one.trait) or one.averaged["prevalence"].estimate.value):
        text += f", taking {share:.0%} of people to be of the high pole"
    if selection.unscored_share and (unscored := selection.unscored_share.value or 0) >= 0.005:
        text += f"; {unscored:.0%} of the labelled people have no score"
    if ruling.ground == "unscored" and selection.everyone_r:
        return f"{text}. With them at the average score, r is {with_interval(selection.everyone_r)}, against {least}."
    if ruling.ground == "restricted" and selection.unrestricted_r:
        return (
            f"{text}. Corrected for these people's range, r is {with_interval(selection.unrestricted_r)}, against "
            f"{least}."
        )
    ending = {
        Verdict.SUPPORTED: f"That reaches the {least} that a stand-in needs; above .70 is recommended.",
        Verdict.CONTRADICTED: f"That is below the {least} that a stand-in needs.",
    }
    return f"{text}. {ending.get(ruling.verdict, f'These data cannot place it above or below {least}.')}"


def _agreement(home: InDomain, ranked: list[Agreement], settings: Settings) -> Finding:
    mean = home.means.get("latent_r" if all(one.is_binary for one in ranked) else "pearson_r")
    ends = {one.trait: number(one.r.value) for one in (ranked[0], ranked[-1])}
    told = [f"{printed} for {trait}" for trait, printed in ends.items()]
    span = f"runs from {' to '.join(told)}" if len(set(ends.values())) > 1 else f"is {listing(told)}"
    span += f", with a mean of {with_interval(mean)}" if mean else ""
    return Finding("agreement", f"The correlation with {settings.yardstick}{in_domain(home.name)} {span}.", 45)


def _top_fifth(ranked: list[Agreement], settings: Settings) -> list[str]:
    """In counts, since a percentage is read as an accuracy."""
    first = ranked[0]
    statistic = "top_fifth_high_pole" if first.is_binary else "top_fifth_hit_rate"
    shares = {one.trait: one.averaged[statistic].estimate.value for one in ranked}
    if not (hits := {trait: round(100 * share) for trait, share in shares.items() if share is not None}):
        return []
    opening, chance = f"Of 100 people{in_domain(first.domain)} scored in the top fifth", 20
    least, most = min(hits, key=hits.__getitem__), max(hits, key=hits.__getitem__)
    if first.is_binary:
        first = next(one for one in ranked if one.trait in hits)
        chance = round(100 * (first.averaged["prevalence"].estimate.value or 0))
        told = f" on {first.trait}{' (the weakest trait)' if ranked[1:] else ''}, {hits[first.trait]} are high"
    elif least == most:
        told = f" on {listing(hits)}, {hits[least]} are that high"
    else:
        told = f", {hits[least]} ({least}) to {hits[most]} ({most}) are that high"
    counted = min(one.r.n or 0 for one in ranked if one.trait in hits) // 5
    rough = f" (rough: from {counted} people)" * (counted < _STEADY_COUNT)
    return [f"{opening}{told} by {settings.yardstick}{rough}; picking at random gets {chance}."]


def _selection(home: InDomain) -> list[Finding]:
    found, place = [], in_domain(home.name)
    shares = [(one.selection.unscored_share.value or 0, one) for one in home.traits if one.selection.unscored_share]
    share, one = max(shares, key=lambda pair: pair[0], default=(0, home.traits[0]))
    if share >= _NOTABLE_SHARE:
        everyone = one.selection.everyone_r
        text = (
            f"{share:.0%} of people{place} have no score for {one.trait}, so its correlation of "
            f"{number(one.r.value)} holds only for the rest."
        )
        if everyone:
            text += f" Counting them as average makes it {number(everyone.value)}."
        flatters = everyone and (one.r.value or 0) - (everyone.value or 0) >= _NOTABLE_FALL
        found.append(Finding("unscored", text, 80 if flatters else 55))
    for one in home.traits:
        if corrected := one.selection.unrestricted_r:
            text = (
                f"The people tested{place} do not have the population's range. Allowing for that, the correlation "
                f"for {one.trait} is {number(corrected.value)}; as observed it is {number(one.r.value)}."
            )
            return [*found, Finding("restricted_range", text, 65)]
    return found


def _remarks(home: InDomain) -> list[Finding]:
    found, place = [], in_domain(home.name)

    def below(statistic: str, limit: float) -> str:
        # Any scores from 0 to 1 pass for probabilities, so with binary labels the scale is too uncertain for a finding.
        found = {one.trait: one.single[statistic] for one in home.traits if "r2" in one.single and not one.is_binary}
        highest = {trait: own.value if own.high is None else own.high for trait, own in found.items()}
        return listing(trait for trait, end in highest.items() if end is not None and end < limit)

    if traits := below("sd_ratio", NARROW_SPREAD):
        text = f"The scores for {traits}{place} barely vary: they have under a tenth of the labels' spread."
        found.append(Finding("narrow_spread", text, 62))
    if traits := below("r2", _VISIBLY_NEGATIVE):
        text = (
            f"Read on the labels' own scale, the scores for {traits}{place} miss by more than guessing the mean. "
            "That does not affect r."
        )
        found.append(Finding("miscalibrated", text, 35))
    accuracies = {
        one.trait: (one.averaged["accuracy"].estimate.value, one.majority["accuracy"].estimate.value or 0)
        for one in home.traits
        if one.majority
    }
    if behind := {trait: (own, easy) for trait, (own, easy) in accuracies.items() if own is not None and own <= easy}:
        trait, (own, easy) = next(iter(behind.items()))
        text = (
            f"In calling people high or low on {listing(behind)}{place}, the predictor did no better than always "
            f"guessing the commoner answer ({trait}: {own:.0%} right, against {easy:.0%})."
        )
        found.append(Finding("majority", text, 60))
    return found


def _add_methods(section: Section, agreements: list[Agreement], settings: Settings) -> None:
    section.methods.append(
        "Convergent validity was the Pearson correlation of scores and labels. Carlson and Herdman (2012) advise "
        "avoiding proxies that correlate below .50 and recommend those above .70; verdicts used "
        f"{number(settings.threshold('convergent_r'))}."
    )
    section.references.append(
        "Carlson, K. D., & Herdman, A. O. (2012). Understanding the impact of convergent validity on research "
        "results. Organizational Research Methods, 15(1), 17–32."
    )
    cite_review(section)
    if any(one.is_binary for one in agreements):
        share = "the stated share" if settings.prevalence else "the sample's share"
        section.methods.append(
            "With binary labels, r was the biserial correlation with the normal scores of the scores' ranks, or the "
            f"tetrachoric one for two-valued scores, at {share} of the high pole. Classification metrics were "
            "converted to r under a bivariate normal model."
        )
        section.limits.append(
            f"A latent r assumes a normal trait behind each binary label, and that {share} of the high pole is the "
            "population's. If classes were sampled in set numbers, give the population's share with --prevalence."
        )
    if any(one.selection.unrestricted_r for one in agreements):
        section.methods.append("Restriction of range was corrected by case 2 of Thorndike (1949).")
        section.references.append(THORNDIKE)
    if any("partial_r" in one.single for one in agreements):
        section.methods.append("Partial correlations held the stated covariates constant.")
    if any("disattenuated_r" in one.single for one in agreements):
        section.methods.append("Correlations corrected for reliability are given beside the uncorrected ones.")
    else:
        section.missing.append("Correction for reliability: give --truth-reliability or --truth-items.")
