"""The ranking of several predictors on the same people, in a report's section and in the table of a paper."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from reports.leaderboard import Board
from reports.overview import SIMULATED
from reports.record import MEAN, Benchmark, Finding, Forest, Point, Section
from reports.wording import counted, listing
from validity.evidence.races import HEADINGS, Entrants, Race, Statistic, headline, races_of
from validity.evidence.references import HOLM, STEIGER, ZOU
from validity.evidence.sections import section_of
from validity.evidence.standings import legend, p_of, panel_of, rows_of
from validity.evidence.study import Sample, Study
from validity.evidence.verdicts import in_domain, number, with_interval
from validity.settings import Settings

_DIGITS = {"rank": 0, "p_behind_best": 3, "p_holm": 3, "seed_sd": 3}


def assess(study: Study, models: Mapping[str, str]) -> tuple[Section, Board]:
    """The predictors in every domain. `models` names the model of which a predictor is one seed."""
    settings = study.settings
    section = Section(
        "comparison",
        "",
        "Comparison of predictors",
        f"Which predictor agrees best with {settings.yardstick}?",
        f"Predictors are ranked by r with {settings.yardstick}, on the people whom all of them scored. One is clearly "
        f"ahead of another if its lead is clearly at least {number(settings.threshold('least_lead'))}, and is beyond "
        "chance for so many pairs.",
        limits=[
            "Agreement with the labels is one kind of evidence: audit a predictor before relying on it.",
            "The winner's r is a little too high, since it was picked on these people.",
            "A difference that is not clear does not show that two predictors are equal.",
            f"Beyond chance means that the paired test has p below {number(1 - settings.confidence_level, 3)} after "
            "Holm's correction. The traits' tests are corrected together, and those of the mean apart.",
        ],
    )
    board = Board(section.title, [], [legend(settings), *[SIMULATED] * settings.simulated])
    for domain in dict.fromkeys(sample.domain.name for sample in study.samples):
        entrants: dict[str, list[Sample]] = {}
        for sample in (sample for sample in study.samples if sample.domain.name == domain):
            entrants.setdefault(models.get(sample.predictor, sample.predictor), []).append(sample)
        if sum(map(len, entrants.values())) < 2:
            continue
        races = {statistic: races_of(entrants, statistic, study.fewest_people) for statistic in HEADINGS}
        section.missing += _left_out(entrants, races["validity_r"], domain, study.fewest_people)
        if races["validity_r"]:
            _tabulate(section, races, domain)
            section.findings += _findings(races["validity_r"], domain, settings)
            title = f"{domain or 'All people'} (n = {races['validity_r'][0].n:,})"
            board.panels.append(panel_of(title, races[headline(entrants)], settings))
    if section.rows:
        _describe(section)
        warnings = [
            (models.get(predictor, predictor), replace(finding, text=f"{predictor}: {finding.text}"))
            for predictor in study.predictors
            for finding in section_of(study, predictor, "signal").findings
            if finding.code in ("confounded", "copied_labels", "extreme_values", "reversed")
        ]
        section.findings += [warning for _, warning in warnings]
        if answer := next((finding for finding in section.findings if finding.code == "ranking"), None):
            answer.weight = max(finding.weight for finding in section.findings) + 1
            if section.rows[0].detail in dict(warnings):  # The first row is the winner's.
                answer.text += " But see the warning about it."
    else:
        section.missing.append("A ranking needs two predictors of the same trait, and --truth for it.")
    return section, board


def _left_out(entrants: Entrants, races: list[Race], domain: str, fewest: int) -> list[str]:
    samples = [sample for seeds in entrants.values() for sample in seeds]
    scorers = Counter(trait for one in samples for trait in one.labelled if one.scores[trait].notna().any())
    sentences = []
    if small := [trait for trait in scorers if scorers[trait] > 1 and all(race.trait != trait for race in races)]:
        sentences.append(
            f"Fewer than {fewest} people have every predictor's score for {listing(small)}{in_domain(domain)}."
        )
    if races and (partial := [trait for trait in scorers if scorers[trait] < len(samples)]):
        sentences.append(
            f"Not every predictor scores {listing(partial)}{in_domain(domain)}, so the mean leaves that out: supply "
            "the missing scores."
        )
    return sentences


def _tabulate(section: Section, races: dict[Statistic, list[Race]], domain: str) -> None:
    columns = {
        "rank": "Rank",
        "validity_r": "r",
        "seed_sd": "SD over seeds",
        "behind_best": "Behind the best",
        "p_behind_best": "p (Holm)",
    }
    ranked = races["validity_r"]
    for race in ranked:
        table = section.table(
            "Ranking" if race is ranked[0] else "Ranking by trait",
            columns,
            note="p allows for the number of pairs; the intervals do not.",
            detail_heading="Predictor",
            digits=_DIGITS,
        )
        for name in dict.fromkeys([*race.order, *race.draws]):
            table.rows += [replace(row, detail=name) for row in rows_of(race, name, domain)]
    for race in (*races["macro_f1"], *races["auc"]):
        headings = {"macro_f1": HEADINGS["macro_f1"], "auc": HEADINGS["auc"]}
        for name, estimate in race.estimates.items():
            table = section.table("Classification", headings, detail_heading="Predictor")
            table.add(race.statistic, estimate, race.trait, domain, name)
    for race in ranked:
        for (first, second), lead in race.leads.items():
            table = section.table(
                "Every pair",
                {"r_difference": "Difference in r", "p_holm": "p (Holm)"},
                note="Intervals are not corrected.",
                secondary=True,
                detail_heading="Predictors",
                digits=_DIGITS,
            )
            table.add("r_difference", lead, race.trait, domain, f"{first} − {second}")
            table.add("p_holm", p_of(lead), race.trait, domain, f"{first} − {second}")


def _findings(races: list[Race], domain: str, settings: Settings) -> list[Finding]:
    """Each race's winner, and every other predictor that is clearly ahead of some."""
    alpha, least, found = 1 - settings.confidence_level, settings.threshold("least_lead"), []
    beaten = {
        (race.trait, leader): [name for name in race.order if race.is_clearly_behind(name, alpha, least, leader)]
        for race in races
        for leader in race.order
    }
    for race in (race for race in races if race.order[1:]):
        best, *rest = race.order
        subject = ("Across traits" if race.trait == MEAN else f"On {race.trait}") + in_domain(domain)
        own, is_main = beaten[race.trait, best], race is races[0]
        text = f"{subject}, {best} ranks first with r = {with_interval(race.estimates[best])}."
        if own:
            text += f" It is clearly ahead of {_rivals(own, rest)}."
        elif slight := [name for name in rest if race.is_clearly_behind(name, alpha, -1)]:
            text += f" Its lead over {_rivals(slight, rest)} may be too little to matter."
        else:
            text += f" It is not clearly ahead of {'any other' if rest[1:] else rest[0]}."
        if is_main and (others := sum(map(len, beaten.values())) - len(own)):
            text += f" Other pairings show {counted(others, 'clear lead')}."
        found.append(Finding("ranking", text, 65 if is_main else 50 if own else 30))
        for leader in rest:
            if own := beaten[race.trait, leader]:
                rivals = _rivals(own, [name for name in race.order if name != leader])
                found.append(Finding("lead", f"{subject}, {leader} is clearly ahead of {rivals}.", 50 + 10 * is_main))
    return found


def _rivals(names: list[str], others: list[str]) -> str:
    """Every one of them, by the shorter of two lists."""
    rest = [name for name in others if name not in names]
    if len(names) <= max(len(rest), 2):
        return listing(names, most=None)
    return f"all others but {listing(rest, most=None)}" if rest else "all others"


def _describe(section: Section) -> None:
    for name, title in (("ranking", "Ranking"), ("ranking-by-trait", "Ranking by trait")):
        rows = (row for table in section.tables if table.title == title for row in table.rows)
        points = [Point(r.detail, r.estimate, r.domain, r.trait) for r in rows if r.statistic == "validity_r"]
        if points:
            title = f"Each predictor's agreement with the labels{', by trait' * bool(section.figures)}"
            section.figures.append(Forest(name, title, "r with the labels", points, [Benchmark("chance", 0)]))
    section.methods.append(
        "Predictors were ranked by their correlation with the labels (latent if binary) on the people whom all scored. "
        "Pairs were compared by Williams's t (Steiger, 1980) with Zou's (2007) interval, or by a paired bootstrap "
        "for binary labels, for the mean over traits and where those fail, with Holm's (1979) correction."
    )
    if any(row.statistic == "seed_sd" for row in section.rows):
        section.methods.append("A model's seeds were averaged, and their spread was added to its intervals.")
    section.references += [HOLM, STEIGER, ZOU]
