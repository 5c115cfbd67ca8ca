"""Made-up records that use every part of the format. Their numbers are random and mean nothing."""

import random

from reports.record import (
    Audit,
    Benchmark,
    Curves,
    Estimate,
    Exclusion,
    Finding,
    Forest,
    HeatMap,
    Input,
    Judgement,
    Point,
    Provenance,
    Quotes,
    Section,
    Standard,
    Verdict,
)
from validity.kinds import KINDS

BIG_FIVE = ["openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism"]
SOME_KINDS = ["convergent", "discriminant", "reliability", "generalizability"]
HOSTILE = [
    "<script>alert(1)</script></svg><img src=x>",
    '=HYPERLINK("x") & 100% $a^2$ \\input{x}',
    "[link](x) *b* _i_ `c` | # {{7*7}} ~",
    "\x1b[31mred\nnext\u202e Δα−² é 外向 😀",
]
PROVENANCE = Provenance({"personality-validity": "0.1.0"}, 0, 2000, 0.95)


def section(evidence="convergent", predictor="model", **parts):
    return Section(evidence, predictor, evidence.title(), "Does it hold?", "At least .50.", **parts)


def record(*sections, **fields):
    defaults = {"predictors": ["model"], "traits": BIG_FIVE, "people": {"": 100}, "provenance": PROVENANCE}
    return Audit(sections=list(sections), **(defaults | fields))


def whole_record(traits=BIG_FIVE, predictors=("model",)):
    """With every kind of evidence."""
    return full_record(traits, predictors=predictors, kinds=list(KINDS)[:-1])


def full_record(traits=BIG_FIVE, domains=("forum", "blog"), predictors=("model",), kinds=SOME_KINDS):
    chance = random.Random(0)
    sections = []
    for predictor in predictors:
        sections += [_assessed(kind, predictor, traits, domains, chance) for kind in kinds]
        sections.append(section("fairness", predictor, missing=["Give a column of groups with --group COL."]))
    provenance = Provenance(
        {"personality-validity": "0.1.0", "numpy": "2.3"},
        seed=7,
        resamples=2000,
        confidence_level=0.95,
        inputs=[Input("scores", f"{traits[0]}.csv", "ab12" * 16, [f"Matched {traits[-1]}"])],
        exclusions=[Exclusion("no questionnaire", 12, predictors[0], domains[0])],
        settings={"groups": traits[0]},
    )
    return record(
        *sections,
        predictors=list(predictors),
        traits=list(traits),
        people=dict.fromkeys(domains, 1200),
        provenance=provenance,
        simulated=True,
        intended_use=f"Research on {traits[0]}",
        methods=["We audited a predictor."],
    )


def _assessed(kind, predictor, traits, domains, chance):
    def estimate():
        value = chance.uniform(0.1, 0.8)
        return Estimate(value, value - 0.08, value + 0.07, 1200, "bootstrap")

    def judgement(trait, domain):
        found = estimate()
        verdict = "supported" if found.low >= 0.5 else "contradicted" if found.high < 0.5 else "inconclusive"
        standard = Standard("r with the labels", "r", 0.5)
        return Judgement(trait, Verdict(verdict), f"r for {trait}.", domain, found, standard=standard)

    judgements = [judgement(trait, domains[0]) for trait in traits]
    for one in judgements:
        one.elsewhere = [judgement(one.trait, domain) for domain in domains[1:]]
    made = section(
        kind,
        predictor,
        limits=["A questionnaire is not the truth."],
        judgements=judgements,
        findings=[Finding(kind, f"The {kind} r of {traits[0]} is .46 [.30, .60].", chance.choice([50, 70]))],
        quotes=[Quotes("Words", traits[0], list(traits), ["quiet", "alone"])] * (kind == "reliability"),
        for_one_person=[f"Half of the top fifth in {traits[0]} belong there."] * (kind == "convergent"),
        requests=[f"A second rating of {traits[0]}"] * (kind == "convergent"),
        methods=[f"We assessed {kind} evidence (ΔR², α, χ² ≥ −1)."],
        references=["Zed, A. (2000). Last.", "Abel, B. (1999). First."],
    )
    table = made.table("Agreement", {"r": "Pearson r", "rho": "Spearman ρ", "gain": "ΔR²"}, note="A note.")
    detail = made.table("In detail", {"part": "Partial r"}, secondary=True, detail_heading="Other trait")
    points = []
    for domain in domains:
        for trait in traits:
            for statistic in table.columns:
                table.add(statistic, estimate(), trait, domain)
            for other in traits:
                detail.add("part", estimate(), trait, domain, other)
            points += [Point(trait, estimate(), series, domain) for series in ("observed", "latent")]
    table.rows[0].estimate = Estimate(n=1200, note=f"{traits[0]} is constant")
    marks = [Benchmark("Ceiling", 0.42, 0.48), Benchmark("Questionnaires", 0.6, 0.9), Benchmark("Proxy", 0.5)]
    if kind == "discriminant":
        names = [f"{trait} ({source})" for source in ("model", "self") for trait in traits]
        for domain in domains:
            values = [[chance.uniform(-1, 1) for _ in names] for _ in names]
            made.figures.append(HeatMap("mtmm", f"Matrix, {domain}", names, names, values, outlined=[(1, 0)]))
    elif kind == "reliability":
        steps = [Point(n, estimate(), trait, d) for d in domains for trait in traits for n in (1, 2, 5, 10, 20)]
        made.figures.append(Curves("posts", "By posts", "Posts", "Reliability", steps, marks[1:], log_x=True))
    else:
        made.figures.append(Forest(kind, f"r of {traits[0]}", "Pearson r", points, marks, "Bars are intervals."))
    return made
