"""Finding and running the manual's commands, and checking its worked examples."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from validity.cli import main

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"""[^\n]*<<'(\w+)'\n.*?\n\1$|(?:#[^\n]*|"[^"]*"|\\\n|[^\n])+""", re.DOTALL | re.MULTILINE)
DECIMAL = re.compile(r"−?\d*\.\d+")


def commands(block):
    found = (match[0].replace("\\\n", " ") for match in COMMAND.finditer(block))
    return [command if "\n" in command else re.sub(r"(^| )#.*", "", command) for command in found]


def run(command, monkeypatch):
    """Plain `validity` commands run in this process, which saves the start-up."""
    if assignments := re.fullmatch(r"(\w+=\S+ ?)+", command):
        for name, value in (pair.split("=") for pair in assignments[0].split()):
            monkeypatch.setenv(name, os.path.expandvars(value))
    elif not command.startswith("validity ") or re.search(r"[|>]", command):
        subprocess.run(["bash", "-ec", command], check=True)
    else:
        words = shlex.split(os.path.expandvars(command))[1:]
        globbed = [sorted(map(str, Path().glob(word))) if "*" in word else [word] for word in words]
        assert main([word for group in globbed for word in group]) == 0, command


def anchors(page):
    """Those that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def wrong_in_example(text, record, name):
    """The cells of a page's worked example that the record does not bear out, and numbers that only its prose has.

    A heading names its statistic, and a row starts with its trait. A number that is worked out by hand follows "about".
    """
    kind = "comparison" if name == "ranking" else name
    before, example = re.match(r"(.*)^## Example\n(.*?)^## ", BLOCK.sub("", text), re.DOTALL | re.MULTILINE).groups()
    lines = re.findall(r"^\| (.+) \|$", example, re.MULTILINE)
    headings, _, *rows = (line.split(" | ") for line in lines)
    (section,) = (one for one in record.sections if one.evidence == kind)
    answers = {one.trait: one.verdict.answer for one in section.judgements}
    wrong = []
    for row in rows:
        for heading, cell in zip(headings, row, strict=True):
            if heading == "Verdict" and cell != answers[row[0]]:
                wrong.append((row[0], cell, answers[row[0]]))
            elif statistic := re.search(r"`(\w+)`", heading):
                own = [one for one in section.rows if (one.trait, one.statistic) == (row[0], statistic[1])]
                named = {*heading.split(), *row}
                found = max(own, key=lambda one: one.domain in named or one.detail in named).estimate
                if not all(map(_rounds_to, DECIMAL.findall(cell), (found.value, found.low, found.high))):
                    wrong.append((row[0], cell, found))
    shown = {one.lstrip("−") for one in DECIMAL.findall(before + " ".join(lines))}
    said = DECIMAL.findall(re.sub(r"about\s+\S+", "", example))
    return wrong + [one for one in said if one.lstrip("−") not in shown]


def _rounds_to(printed, value):
    """With a little slack, since another machine may round a half the other way."""
    return abs(float(printed.replace("−", "-")) - value) < 0.6 * 10 ** -len(printed.partition(".")[2])
