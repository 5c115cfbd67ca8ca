"""Look for contradictions in the reports of simulated audits and comparisons."""

import argparse
import sys
from collections import Counter

from tests.reports.page_checks import page_complaints
from tests.reports.record_checks import record_complaints
from tests.reports.simulated import simulated


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seeds", type=int, nargs="+", help="only these runs")
    arguments = parser.parse_args(words)
    counts: Counter[str] = Counter()
    for seed in arguments.seeds or range(arguments.runs):
        record = simulated(seed)
        complaints = record_complaints(record) + page_complaints(record)
        for check, kind, complaint in complaints:
            print(f"seed {seed}, {kind}, {check}: {complaint}", flush=True)
        counts[f"{record.kind}s"] += 1
        for section in record.sections:
            counts["verdicts"] += sum(1 + len(one.elsewhere) for one in section.judgements if one.standard)
            counts["findings"] += len(section.findings)
        counts["contradictions"] += len(complaints)
    print(", ".join(f"{count:,} {name}" for name, count in sorted(counts.items())))
    return int(counts["contradictions"] > 0)


if __name__ == "__main__":
    sys.exit(main())
