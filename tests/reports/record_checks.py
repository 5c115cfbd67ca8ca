"""Every way in which a record is known to be able to contradict itself. Each check yields its complaints.

They share no code with the evidence, so that a fault there cannot excuse itself.
"""

import re
from itertools import pairwise

from reports.record import MEAN, Verdict

YES, NO, UNCLEAR, UNTESTED = Verdict.SUPPORTED, Verdict.CONTRADICTED, Verdict.INCONCLUSIVE, Verdict.NOT_ASSESSED
FAULT, RESULT = 70, 50
NUMBER = r"−?\d*\.\d+"
TRIPLE = rf"({NUMBER}) \[({NUMBER}), ({NUMBER})\]"

_FEWEST_PEOPLE = 10
_SHARES = r"^(?!r_from).*(share|_rate$|^p_|accuracy|auc$|f1$|prevalence|absolute|^mean_abs|intercorrelation$)"
_CORRELATIONS = r"(^|_)r$|^r_(none|paper|strict|with|from)|^icc_|_agreement$|^posts_"
_UNBOUNDED = r"disattenuated|needed|excess|gap|difference|shift"
JARGON = (
    r"optimal predictor|in sample|masking ladder|parcel|HTMT|latent|disattenuat|covariate|Holm|Bonferroni|\bICC\b|"
    r"\bCFI\b|RMSEA|bootstrap|(?<!\w)--\w"
)
_QUOTED = {0.1, 0.5, 0.7, 0.42, 0.48, 0.67, 0.8, 0.83, 0.85, 0.05, 0.2, 0.45, 0.3, 0.15, 0.9, 0.02, 0.01}
"""Thresholds and published benchmarks."""
_CLAIMS = {
    "signal": (r"track (.*?):", {YES}),
    "no_signal": (r"track (.*?):", {NO}),
    "signal_unclear": (r"track (.*?):", {UNCLEAR}),
    "reversed": (r"for (.*?) are reversed", {NO}),
    "against_labels": (r"for (.*?) run against", {NO, UNCLEAR}),
    "copied_labels": (r"for (.*?) match", {UNCLEAR}),
    "unreliable": (r"clearly below \S+ for (.*)", {NO}),
    "copied_retest": (r"identically on (.*), as if", {NO, UNCLEAR}),
    "obeys_request": (r"for (.*) are easily", {NO}),
    "leaking": (r"For (.*), the predictor", {NO, UNCLEAR}),
    "group_bias": (r"(?:on|for) (.*)", {NO, UNCLEAR}),
    "gap_changed": (r"On (.*?),", {NO, UNCLEAR, YES}),
    "reordered": (r"(?:agree on|score for) (.*)", {NO}),
    "rescaled": (r"for (.*)", {NO}),
}
"""For a finding's code, the part of its text that names traits, and the verdicts that those may have."""
_SET_APART = "whatever the verdict|prove bias|caused that|holds only|may be chance|ratio is also|same as before"
"""Words by which a fault says that it lies outside its section's rule."""
_PHRASES = {
    r"differ from the old ones for ([^;]*)": {NO},
    r"are the same as before for ([^;]*)": {YES},
    r"not shown to be the same for ([^;]*)": {UNCLEAR},
}


def parsed(printed):
    return float(printed.replace("−", "-").replace(",", ""))


def verdict_of(low, high, least, most):
    """What an interval gives against a Yes region, either of whose ends may be open."""
    least, most = -1e99 if least is None else least, 1e99 if most is None else most
    if low is None or high is None:
        return UNCLEAR
    return YES if least <= low and high <= most else NO if high < least or low > most else UNCLEAR


def _judgements(section):
    return [one for judgement in section.judgements for one in (judgement, *judgement.elsewhere)]


def _sentences(section):
    """Each with the trait that it is about, where its words need not name it."""
    told = [*(one.text for one in section.findings), *section.for_one_person]
    return [*((one.reason, one.trait) for one in section.judgements), *((text, "") for text in told)]


def named_in(names, text):
    return [name for name in names if name and re.search(rf"\b{re.escape(name)}\b", text)]


def prints_as(value, printed):
    digits = len(printed.partition(".")[2])
    return value is not None and abs(value - parsed(printed)) <= 0.5001 * 10**-digits


def verdicts_follow_from_their_standards(audit, section):
    for one in (one for one in _judgements(section) if one.verdict is not UNTESTED):
        estimate, standard, where = one.estimate, one.standard, f"{one.trait} in '{one.domain}'"
        if estimate is None or standard is None or one.domain not in audit.people:
            yield f"{where} lacks its estimate, standard or domain"
            continue
        plain = verdict_of(estimate.low, estimate.high, standard.least, standard.most)
        plain = UNCLEAR if (estimate.n or _FEWEST_PEOPLE) < _FEWEST_PEOPLE else plain
        if one.caveat and (one.verdict is YES or (one.verdict is plain and estimate.value is not None)):
            yield f"{where} is {one.verdict.answer}, and has the needless caveat '{one.caveat}'"
        if not one.caveat and one.verdict is not plain:
            yield f"{where} is {one.verdict.answer}, but {estimate} gives {plain.answer} against {standard}"
        values = [row.estimate.value for row in section.rows if row.estimate.value is not None]
        if estimate.value is not None and not any(abs(abs(value) - abs(estimate.value)) < 1e-9 for value in values):
            yield f"{where} was judged on a {standard.symbol} that is in no table"
        if one.people_needed and one.verdict is not UNCLEAR:
            yield f"{where} asks for people, but is settled"
    for one in section.judgements:
        if len({other.domain for other in (one, *one.elsewhere)}) <= len(one.elsewhere):
            yield f"{one.trait} has two verdicts in one domain"


def intervals_are_possible(audit, section):
    """Factor and latent correlations can be estimated above 1, and are shown so rather than clipped."""
    judged = [(one.standard.symbol, one.estimate) for one in _judgements(section) if one.standard and one.estimate]
    for statistic, one in [*((row.statistic, row.estimate) for row in section.rows), *judged]:
        ends = [end for end in (one.low, one.value, one.high) if end is not None]
        if any(first > second + 1e-9 for first, second in pairwise(ends)):
            yield f"{statistic} lies outside its interval: {one}"
        least = 0 if re.search(_SHARES, statistic) else -1 if re.search(_CORRELATIONS, statistic) else None
        is_bounded = least is not None and not re.search(_UNBOUNDED, statistic) and statistic != "factor_r"
        if (
            is_bounded
            and not ("Latent" in one.method and one.low is None)
            and any(not least <= round(end, 2) <= 1 for end in ends)
        ):
            yield f"{statistic} leaves its range: {one}"


def numbers_are_rows(audit, section):
    """And rows of a trait that the sentence is about. A sign may be given in words."""
    for text, subject in _sentences(section):
        traits = {subject, *named_in(audit.traits, text)} - {""}
        sources = [one for one in audit.sections if one is section or one.evidence == "signal"]
        rows = [row for one in sources for row in one.rows]
        found = [row.estimate for row in rows if not traits or row.trait in traits or row.trait not in audit.traits]
        found += [one.estimate for one in _judgements(section) if one.estimate]
        text = re.sub(rf"without them it is {TRIPLE}", "", text)
        for printed in re.findall(TRIPLE, text):
            forms = [(one.value, one.low, one.high) for one in found if None not in (one.value, one.low, one.high)]
            forms += [(-value, -high, -low) for value, low, high in forms]
            if not any(all(map(prints_as, form, printed)) for form in forms):
                yield f"{printed[0]} and its interval are in no table: {text}"
        # A reason may add a number of its own, and a comparison leaves out the tables behind signal's warnings.
        if subject or (section.evidence == "comparison" and re.match(r"\w+: ", text)):
            continue
        rest = re.sub(rf"{TRIPLE}|\S+ times as|impact ratio of \S+", "", text)
        values = [abs(one.value) for one in found if one.value is not None]
        for printed in re.findall(r"\d*\.\d+", rest):
            if parsed(printed) not in _QUOTED and not any(prints_as(value, printed) for value in values):
                yield f"{printed} is in no table: {text}"
        for printed in set(re.findall(r"(\d+)%", rest)) - {"20", "50"}:
            if not any(prints_as(100 * value, printed) for value in values):
                yield f"{printed}% is in no table: {text}"


def words_agree_with_numbers(audit, section):
    for text, _ in _sentences(section):
        wrong = re.findall(
            r"[{}]|\bnan\b|\bNone\b|\binf\b|−\.0+\b|\bnegative\b[^.]*?[ (]\.\d|\b1 (?:traits|people)", text
        )
        wrong += re.findall(r"(?:fall|rise|falls|rises|lowers|raises|lower|higher|trails)\b(?:[^.\[]* by| of) −", text)
        for verb, start, end in re.findall(rf"(falls|drops|rises|runs|r) from ({NUMBER})[^.,]* to ({NUMBER})", text):
            if (parsed(end) - parsed(start)) * (-1 if verb in ("falls", "drops") else 1) < 0 or start == end:
                wrong.append(f"{verb} from {start} to {end}")
        for found in re.finditer(
            rf"\b(clearly )?(above or below|within or beyond|above|below|beyond) (?:the )?({NUMBER})", text
        ):
            # The number that it speaks of stands in the same sentence, or in the one before "That" or "These".
            clause = re.split(r"\. (?!That|These)|;", text[: found.start()])[-1]
            if (before := re.findall(TRIPLE, clause)) and not _is_placed(*map(parsed, before[-1]), *found.groups()):
                wrong.append(found[0])
        for first, second, ratio in re.findall(rf"(\d+)% against (\d+)%\): an impact ratio of ({NUMBER})", text):
            if abs(int(first) - parsed(ratio) * int(second)) > 1.5 or ("below" in text and parsed(ratio) >= 0.8):
                wrong.append(f"ratio of {ratio}")
        if "another type" in text and "introverted" not in audit.traits:
            wrong.append("another type")
        yield from (f"'{words}' is denied by its numbers: {text}" for words in wrong)


def _is_placed(value, low, high, clearly, side, limit):
    limit = parsed(limit)
    if "beyond" in side:
        low, high = sorted(map(abs, (low, high))) if low * high > 0 else (0, max(-low, high))
    if " or " in side:
        return low <= limit <= high
    return (high if clearly else value) <= limit if side == "below" else low >= limit


def directions_agree_with_rows(audit, section):
    def values(statistics, text, detail=None):
        traits, domains = named_in(audit.traits, text), named_in(audit.people, text) or [""]
        rows = (row for row in section.rows if row.statistic in statistics and row.estimate.value is not None)
        return [
            row for row in rows if row.trait in traits[:] and row.domain in domains and detail in (None, row.detail)
        ]

    for finding in section.findings:
        text = finding.text
        if found := re.search(rf"Boasting (?:at best )?(raises|lowers) (.*?) by ({NUMBER})", text):
            shift = ("−" if found[1] == "lowers" else "") + found[3]
            if not any(prints_as(row.estimate.value, shift) for row in values(["shift_sd"], found[2], "self-praise")):
                yield f"No shift has that direction: {text}"
        if found := re.search(
            rf"“(\w+)” (?:is scored lower than|down against|than for|trails) “(\w+)”.* by ({NUMBER})", text
        ):
            gaps = values(["measurement_gap", "validity_gap", "predicted_gap", "gap_change"], text)
            told = {f"{found[1]} − {found[2]}": f"−{found[3]}", f"{found[2]} − {found[1]}": found[3]}
            if not any(prints_as(row.estimate.value, told.get(row.detail.partition(": ")[2], "99")) for row in gaps):
                yield f"No gap has that direction: {text}"
        if finding.code == "above_ceiling":
            trait, domain = named_in(audit.traits, text)[0], [*named_in(audit.people, text), ""][0]
            lows = [
                row.estimate.low or 0
                for other in audit.sections
                for row in other.rows
                if (row.statistic, row.trait, row.domain) == ("plain_r", trait, domain)
            ]
            if max(lows, default=1) <= parsed(re.findall(NUMBER, text)[-1]):
                yield f"The interval overlaps the ceiling: {text}"


def findings_agree_with_verdicts(audit, section):
    answers = {one.verdict for one in _judgements(section)}
    for finding in section.findings:
        pattern, allowed = _CLAIMS.get(finding.code if section.judgements else "", ("$^", ()))
        for claim, verdicts in {pattern: allowed, **_PHRASES}.items():
            named = named_in(audit.traits, " ".join(re.findall(claim, finding.text)))
            domains = named_in(audit.people, finding.text)
            for trait in named:
                own = [one for one in _judgements(section) if one.trait == trait and one.verdict is not UNTESTED]
                own = [one for one in own if one.domain in domains] or own[: not domains]
                if own and not any(one.verdict in verdicts for one in own):
                    yield f"{trait} is {own[0].verdict.answer}, beside: {finding.text}"
        if finding.code == "not_robust" and NO not in answers:
            yield f"There is no No, beside: {finding.text}"
        if finding.text.startswith("No gap") and any(one.verdict is NO for one in section.judgements):
            yield f"There is a No, beside: {finding.text}"
        if finding.weight >= FAULT and answers - {UNTESTED} == {YES} and not re.search(_SET_APART, finding.text):
            yield f"Every verdict is Yes, beside the fault: {finding.text}"
    for one in section.judgements:
        is_open = bool(re.search("cannot place|earns no Yes|settle|too close to call", one.reason))
        if is_open and one.verdict in (YES, NO):
            yield f"{one.trait} is {one.verdict.answer}, but its reason leaves it open: {one.reason}"
        if one.verdict is UNCLEAR and not is_open and "people in each group" not in one.reason:
            yield f"{one.trait} is Unclear, but its reason does not say what would settle it: {one.reason}"


def nothing_clear_is_buried(audit, section):
    heaviest = max(section.findings, key=lambda finding: finding.weight, default=None)
    told = [finding.text for finding in section.findings if finding.weight >= RESULT]
    for finding in section.findings:
        if "impact ratio" in finding.text and "clearly below" in finding.text and finding.weight < FAULT:
            yield f"Adverse impact is no warning: {finding.text}"
    for row in section.rows:
        low, high, p = row.estimate.low, row.estimate.high, row.estimate.p
        if row.statistic == "impact_ratio" and (high or 1) < 0.6 and not any("impact ratio" in text for text in told):
            yield f"No finding tells of the impact ratio {row}"
        is_clear = row.statistic == "r_difference" and p is not None and p < 0.05 and (low or 0) >= 0.02
        if is_clear and not any(_tells_of_lead(text, row) for text in told):
            yield f"No finding tells of the clear lead {row}"
    if audit.kind == "comparison" and heaviest and heaviest.code not in ("ranking", "versions"):
        yield f"The weightiest finding is not the answer: {heaviest.text}"


def _tells_of_lead(text, row):
    leader, rival = row.detail.split(" − ")
    subject = "Across traits" if row.trait == MEAN else f"On {row.trait}"
    found = re.match(rf"{subject}[^,]*, {re.escape(leader)} .*?is clearly ahead of (all others(?: but)?)?([^.]*)", text)
    return bool(found) and bool(found[1]) != bool(named_in([rival], found[2]))


def wording_is_plain_and_short(audit, section):
    """A group's name counts as one word, and a sentence that is added for reversed scores as none."""
    judged = _judgements(section)
    limits = [
        (45, [section.rule]),
        (35, [*(one.text for one in section.findings if one.weight >= RESULT), *section.for_one_person]),
        (22, section.requests),
        (12, [one.caveat for one in judged]),
        (5, [re.sub(r".+ against .+", "one against another", one.about) for one in judged]),
        (14, [one.standard.quantity for one in judged if one.standard]),
    ]
    for most, texts in limits:
        for text in dict.fromkeys(texts):
            counted = re.sub(
                r"“.*?”", "name", re.sub(r"(These scores|The scores for [^.]*) are reversed[^.]*\.$|^\w+: ", "", text)
            )
            if len(counted.split()) > most:
                yield f"Over {most} words: {text}"
            if jargon := re.search(JARGON, text):
                yield f"'{jargon[0]}' is jargon: {text}"
    if section.for_one_person[1:]:
        yield "More than one sentence for one person"
    yield from (f"Not a clause: {one.caveat}" for one in judged if re.search(r"^[A-Z][a-z]|\.$", one.caveat))


CHECKS = (
    verdicts_follow_from_their_standards,
    intervals_are_possible,
    numbers_are_rows,
    words_agree_with_numbers,
    directions_agree_with_rows,
    findings_agree_with_verdicts,
    nothing_clear_is_buried,
    wording_is_plain_and_short,
)


def record_complaints(audit):
    """Each as (check, kind of evidence, complaint)."""
    return [
        (check.__name__, section.evidence, complaint)
        for section in audit.sections
        for check in CHECKS
        for complaint in check(audit, section)
    ]
