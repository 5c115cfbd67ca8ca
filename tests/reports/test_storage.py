import csv
import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reports
from reports.estimates import to_csv
from reports.record import Estimate, Forest, Point, RecordError
from tests.reports.records import HOSTILE, full_record, record, section

COLUMNS = "predictor,evidence,statistic,trait,domain,detail,value,low,high,n,method"


def test_a_record_survives_the_disk_and_renders_to_the_same_bytes(tmp_path):
    audit = full_record(HOSTILE, domains=[""])
    reports.write_folder(audit, tmp_path)
    loaded = reports.load(tmp_path)
    assert loaded == audit
    assert reports.render(loaded).encode() == (tmp_path / "report.html").read_bytes()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["audit.json", "estimates.csv", "report.html"]


def test_numpy_scalars_are_stored_as_numbers():
    figure = Forest("f", "F", "r", [Point(np.float64(2), Estimate(np.float32(0.5), n=np.int64(9)))])
    stored = json.loads(reports.to_json(record(section(figures=[figure]), people={"": np.int64(9)})))
    assert stored["people"] == {"": 9}
    assert stored["sections"][0]["figures"][0]["points"] == [{"at": 2.0, "estimate": {"value": 0.5, "n": 9}}]


WHOLE = reports.to_json(full_record(["grit"], [""]))


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (WHOLE[: len(WHOLE) // 2], "cut short"),
        (b"", "cut short"),
        (b"\x89PNG\r\n", "not JSON"),
        (b'{"name": "other tool"}', "not an audit record"),
        (b"[1, 2]", "not an audit record"),
        (b'{"format_version": 1, "traits": 3}', "not an audit record"),
        (b'{"format_version": 99, "traits": 3}', "version 99.*Upgrade"),
        (WHOLE.replace(b'"rows":["grit (model)",', b'"rows":['), "damaged"),
    ],
    ids=["half", "empty", "picture", "foreign", "list", "wrong field", "newer", "ragged"],
)
def test_a_bad_record_is_refused_by_name(tmp_path, stored, message):
    (tmp_path / "bad.json").write_bytes(stored)
    with pytest.raises(RecordError, match=rf"bad\.json.*{message}"):
        reports.load(tmp_path / "bad.json")


def test_estimates_keep_full_precision_and_leave_the_undefined_empty():
    made = section()
    table = made.table("T", {"r": "r"})
    table.add("r", Estimate(-0.1234567890123, -0.2, 0.0, 10, "Fisher z"), "openness", "blog", "men")
    table.add("r", Estimate(float("nan")), "mean")
    assert to_csv(record(made)).splitlines() == [
        COLUMNS,
        "model,convergent,r,openness,blog,men,-0.1234567890123,-0.2,0.0,10,Fisher z",
        "model,convergent,r,mean,,,,,,,",
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1"])
def test_a_name_is_never_a_formula_in_the_csv_and_is_untouched_in_the_frame(name):
    audit = full_record([name], [""])
    assert {line["trait"] for line in csv.DictReader(io.StringIO(to_csv(audit), ""))} == {"'" + name}
    assert set(audit.estimates()["trait"]) == {name}


def test_the_frame_holds_what_the_csv_does():
    audit = full_record()
    frame, stored = audit.estimates(), pd.read_csv(io.StringIO(to_csv(audit)))
    assert list(frame) == COLUMNS.split(",")
    np.testing.assert_allclose(frame[["value", "low", "high"]], stored[["value", "low", "high"]])
    assert record().estimates().empty


def test_importing_the_record_loads_no_heavy_package():
    script = "import sys, reports.record; print({'matplotlib', 'jinja2', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_record_of_version_1_still_opens_and_renders(tmp_path):
    """The file is the first release's demo, on simulated data. It must never be regenerated."""
    stored = gzip.decompress(Path(__file__).with_name("audit-v1.json.gz").read_bytes())
    (tmp_path / "audit.json").write_bytes(stored)
    audit = reports.load(tmp_path)
    estimates = audit.estimates().set_index(["evidence", "statistic", "trait", "domain", "detail"])["value"]
    assert len(estimates) == 1375
    assert estimates.to_dict()["convergent", "pearson_r", "openness", "forum", ""] == pytest.approx(0.700599, abs=1e-6)
    for format in reports.FORMATS:
        assert "Do the scores agree with the questionnaire?" in reports.render(audit, format)
        brief = reports.render(audit, format, brief=True)
        assert all(part in brief for part in ("too weak to stand in", "blog: .15", "Run the audit again", "top fifth"))


def test_a_record_of_version_2_still_opens_and_renders(tmp_path):
    """The file is an audit of 200 simulated people. It must never be regenerated."""
    (tmp_path / "audit.json").write_bytes(gzip.decompress(Path(__file__).with_name("audit-v2.json.gz").read_bytes()))
    audit = reports.load(tmp_path)
    assert [judgement.people_needed for judgement in audit.sections[0].judgements] == [770, None]
    for format in reports.FORMATS:
        assert "would probably settle it" in reports.render(audit, format)


def test_a_record_of_version_3_still_opens_and_renders(tmp_path):
    """The file is an audit of 400 simulated people in two domains. It must never be regenerated."""
    (tmp_path / "audit.json").write_bytes(gzip.decompress(Path(__file__).with_name("audit-v3.json.gz").read_bytes()))
    audit = reports.load(tmp_path)
    judgement = audit.sections[1].judgements[0]
    assert (judgement.standard.least, [other.domain for other in judgement.elsewhere]) == (0.5, ["blog"])
    for format in reports.FORMATS:
        assert all(part in reports.render(audit, format, brief=True) for part in ("blog: No .14", "from 40 people"))
