"""What a plan supposes, and the data that it asks for, in words."""

import math
from collections.abc import Mapping

from reports.questions import QUESTIONS
from reports.wording import listing, number
from validity.evidence.content.ratings import POSTS_TO_RATE
from validity.kinds import KINDS
from validity.planning.prospect import Prospect

_FRESH = (
    "Confirmation that none of these people were used to train or tune the model, and the version that scored them."
)


def suppositions(prospect: Prospect) -> dict[str, str]:
    """By kind, the expectations that its figures rest on."""
    value = {name: number(one) for name, one in prospect.expected.items()}
    limit = prospect.settings.threshold
    groups = " and ".join(
        f"{len(shares)} equal groups"
        if shares.min() == shares.max()
        else f"{len(shares)} groups, the smallest {100 * shares.min():.2g}%"
        for shares in prospect.columns
    )
    outcome = f"an outcome has r = {value['outcome_r']} with the labels, {value['score_outcome_r']} with the scores"
    gaps = f"gaps of {value['measurement_gap']} SD and {value['validity_gap']} in r"
    if prospect.expected["trait_gap"]:
        gaps += f", beside a true gap of {value['trait_gap']} SD"
    return {
        "signal": f"r is {number(prospect.r)}, against {number(limit('structure_r'))}",
        "convergent": f"r is {number(prospect.r)}, against {number(limit('convergent_r'))}",
        "discriminant": f"{prospect.traits} traits, whose labels correlate {value['trait_r']}",
        "factorial": f"the traits' scores correlate {value['score_r']}, and the labels {value['trait_r']}",
        "reliability": f"a retest r of {value['retest_r']}, against {number(limit('reliability'))}",
        "robustness": f"changed texts' scores agree at {value['agreement_r']}, and shift by {value['shift_sd']} SD",
        "generalizability": f"that many in each of two domains, and a fall in r of {value['drop']}",
        "criterion": outcome,
        "incremental": outcome,
        "content": f"experts' ratings of up to {POSTS_TO_RATE} posts correlate {value['rating_r']} with their scores",
        "leakage": f"masked scores agree at {value['masking_agreement']}, and r falls by {value['masking_drop']}",
        "fairness": f"{groups}{', crossed' * prospect.crossed}; {gaps}",
    }


def data_request(prospect: Prospect, people: Mapping[str, int | None]) -> list[str]:
    """Each item with the people whom its most demanding verdict needs."""
    lines = []
    for wanted in dict.fromkeys(QUESTIONS[kind].request for kind in KINDS):
        served = [kind for kind in KINDS if QUESTIONS[kind].request == wanted]
        kinds = [kind for kind in served if kind in people]
        if not kinds and not ("signal" in served and any(KINDS[kind].needs_signal for kind in people)):
            continue
        most = max((people[kind] or 0 for kind in kinds), default=0)
        size = f": {most:,} people" if most else ""
        if most and "generalizability" in kinds:
            size += " of each"
        elif most and "fairness" in kinds:
            smallest = (math.prod if prospect.crossed else min)(shares.min() for shares in prospect.columns)
            size += f", {most * smallest:,.0f} of them in the smallest group"
        lines.append(f"{wanted}. For {listing(kinds)}{size}." if kinds else f"{wanted}.")
    return [*lines, _FRESH]
