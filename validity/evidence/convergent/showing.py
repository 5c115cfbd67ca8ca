"""The tables and figures of convergent evidence."""

from conversions.benchmarks import QUESTIONNAIRE_AGREEMENT
from reports.record import MEAN, Benchmark, Forest, Point, Section, Table
from validity.evidence.benchmark_notes import REVIEW, benchmark_source, ceiling
from validity.evidence.convergent.calibration import CALIBRATION
from validity.evidence.convergent.classes import METRICS
from validity.evidence.convergent.measuring import MeasuredConvergent
from validity.evidence.drawn import add_line
from validity.evidence.verdicts import in_domain
from validity.settings import Settings

BASELINE = "always the majority"


def add_tables(section: Section, measured: MeasuredConvergent) -> None:
    section.tables = _tables(any(one.is_binary for domain in measured.domains for one in domain.traits))
    for table in section.tables:
        for domain in measured.domains:
            for one in domain.traits:
                add_line(table, {**one.averaged, **one.single, **vars(one.selection)}, one.trait, domain.name)
                add_line(table, one.majority, one.trait, domain.name, BASELINE)
            add_line(table, domain.means, MEAN, domain.name)
            add_line(table, domain.majority_means, MEAN, domain.name, BASELINE)


def _tables(has_binary: bool) -> list[Table]:
    latent = "Cutting a trait in two shrinks its observed r; the latent r undoes that, assuming a normal trait."
    return [
        Table(
            "Agreement with the labels",
            {
                "pearson_r": "Observed r",
                "latent_r": "Latent r",
                "spearman_rho": "Spearman ρ",
                "unscored_share": "Share unscored",
                "everyone_r": "r with them at the mean",
                "unrestricted_r": "r in the full range",
            },
            note=latent if has_binary else "",
        ),
        Table(
            "Classification",
            METRICS,
            detail_heading="Baseline",
            note="Each trait stands beside a model that always answers its larger class.",
        ),
        Table(
            "Each metric as Pearson r",
            {f"r_from_{name}": f"From {heading}" for name, heading in METRICS.items()},
            note=f"The conversion of {REVIEW}, which assumes that scores and labels are cut at the same threshold.",
        ),
        Table(
            "The least r that could give each metric",
            {f"r_min_from_{name}": f"From {heading}" for name, heading in METRICS.items() if name != "auc"},
            note="Under any decision threshold. Zero means that guessing does as well.",
            secondary=True,
        ),
        Table(
            "What it means for one person",
            {
                "top_fifth_hit_rate": "Truly in the top fifth",
                "top_fifth_below_median": "Truly below the median",
                "top_fifth_high_pole": "Labelled high pole",
                "prevalence": "High pole, among everyone",
            },
            note="Of the fifth of people with the highest scores, the share whose labels are as the heading says."
            + ("" if has_binary else " Chance would give .20 in the top fifth, .50 below the median."),
        ),
        Table(
            "Adjusted correlations",
            {
                "partial_r": "Controls held constant",
                "disattenuated_r": "Corrected for the labels' reliability",
                "fully_disattenuated_r": "Corrected for both reliabilities",
            },
            note="Corrections treat the reliabilities as known, and can overshoot 1.",
            secondary=True,
        ),
        Table(
            "Calibration and spread",
            CALIBRATION,
            note="The spread ratio is the SD of the scores over that of the labels. Calibrated scores have a slope "
            "of 1. R² falls below zero when the scores are off-centre or too spread out, whatever their r.",
            secondary=True,
        ),
    ]


def add_figures(section: Section, measured: MeasuredConvergent, settings: Settings) -> None:
    agreements = [one for domain in measured.domains for one in domain.traits]
    lines = [
        Benchmark("chance", 0),
        ceiling(settings),
        Benchmark("least for a stand-in", settings.threshold("convergent_r")),
        Benchmark("two questionnaires", *QUESTIONNAIRE_AGREEMENT),
    ]
    section.figures.append(
        Forest(
            "convergent-r",
            f"Correlation with {settings.yardstick}, beside published results",
            "r (latent for binary labels)" if any(one.is_binary for one in agreements) else "Pearson r",
            [Point(one.trait, one.r, one.domain) for one in agreements],
            lines,
            f"{benchmark_source(one.trait for one in agreements)} The ceiling is their upper limit for a predictor's "
            f"agreement with {settings.label_kind}, in studies up to 2021.",
        )
    )
    if classified := [one for one in agreements if one.majority]:
        points = [
            Point(one.trait, metrics[name].estimate, series, METRICS[name])
            for one in classified
            for name in ("accuracy", "macro_f1")
            for series, metrics in (("the predictor", one.averaged), (BASELINE, one.majority))
            if one.domain == classified[0].domain
        ]
        title = f"Classification beside always guessing the larger class{in_domain(classified[0].domain)}"
        section.figures.append(Forest("classification", title, "Proportion", points))
