import itertools
import json
import socket
from contextlib import nullcontext

import pytest

from kernproof.cli import console, main
from kernproof.engine import cluster, jobs
from kernproof.engine.formulas import check_claim
from kernproof.files.results import result_file
from tests.engine import jobs as misbehaving

PROVED, REFUTED, BAD = '{"formula": "x*z"}', '{"formula": "x*z - 1"}', '{"formula": "2*"}'
MANY = [json.dumps({"id": i, "formula": f"(x*z + {i % 7 - 3})^2 + {i}*x*z/99"}) for i in range(24)]


@pytest.fixture
def batch(tmp_path, capsys):
    def run(lines, *options):
        path = tmp_path / "claims.jsonl"
        path.write_text("\n".join(lines), encoding="utf-8")
        status = main(["check", "--batch", str(path), "--timeout", "120", *map(str, options)])
        return status, *capsys.readouterr()

    return run


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def statuses(text):
    return [record["status"] for record in records(text)]


def test_a_bad_line_costs_that_line_alone(batch):
    bad = [
        BAD,
        "not json",
        "[1]",
        '{"domain": "R"}',
        '{"formula": "c*x*z", "assumptions": ["c >= 0"]}',
        '{"formula": "c*x*z", "assume": ["c > 0", "c < 0"]}',
        '{"formula": "x*z", "conditional": "no"}',
        "[" * 100_000,
    ]
    status, out, _ = batch([PROVED, "", *bad, REFUTED], "--json")
    assert (status, statuses(out)) == (2, ["proved", *["error"] * len(bad), "refuted"])
    assert [record["line"] for record in records(out)] == [1, *range(3, len(bad) + 4)]
    assert 'did you mean "assume"?' in records(out)[5]["error"]


def test_text_has_one_line_a_claim_and_a_tally(batch):
    status, out, err = batch(['{"id": "a\\nb", "formula": "x*z"}', REFUTED])
    assert out.splitlines() == [
        "PROVED     a\\nb: x*z is a valid kernel on R",
        "REFUTED    line 2: x*z - 1 is not a valid kernel on R",
    ]
    assert (status, err) == (1, "2 claims: 1 proved, 1 refuted\n")


def test_options_fill_in_what_a_line_leaves_out_and_hints_are_on_request(batch):
    lines = ['{"formula": "min(x,z)"}', '{"formula": "min(x,z)", "domain": "R"}']
    _, out, _ = batch(lines, "--json", "--domain", "[0,1]")
    assert [(r["status"], r["hints"]) for r in records(out)] == [("proved", []), ("refuted", [])]
    assert "hint: proved on [0,inf)" in batch(lines[1:], "--hints")[1]


def test_a_json_array_reads_as_its_lines(batch):
    pretty = json.dumps([json.loads(PROVED), json.loads(REFUTED)], indent=2)
    assert batch([pretty], "--json") == batch([PROVED, REFUTED], "--json")


def test_a_claim_that_hangs_or_kills_its_worker_costs_that_line_alone(batch, monkeypatch):
    monkeypatch.setattr(jobs, "decide", misbehaving.decide_badly)
    status, out, _ = batch(['{"formula": "88"}', PROVED], "--json")
    assert (status, statuses(out)) == (3, ["undecided", "proved"])
    # A short limit for the line that hangs alone, since a busy machine is slow on the others.
    monkeypatch.setattr(
        "kernproof.api.batch.check_claim",
        lambda claim, **_: check_claim(claim, timeout=0.2 if claim.text == "77" else 120),
    )
    status, out, _ = batch(['{"formula": "77"}', PROVED, REFUTED], "--json", "--jobs", 2)
    assert (status, statuses(out)) == (1, ["undecided", "proved", "refuted"])


def test_jobs_give_the_same_lines(batch):
    assert batch(MANY, "--json", "--jobs", 2)[:2] == batch(MANY, "--json")[:2]


def after(count, action, monkeypatch):
    """Calls `action` once the batch has written so many lines."""
    written = itertools.count(1)
    advance = nullcontext(lambda: next(written) == count and action())
    monkeypatch.setattr("kernproof.cli.batch.progress", lambda *_: advance)


def test_an_interrupted_batch_keeps_its_lines_and_resumes(batch, tmp_path, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    lines, results = [BAD, *MANY[:8]], tmp_path / "results.jsonl"
    _, whole, _ = batch(lines, "--json")
    with monkeypatch.context() as patch:
        after(3, interrupt, patch)
        status, _, err = batch(lines, "-o", results, "--resume")
    assert (status, "--resume" in err) == (130, True)
    assert results.read_text().splitlines() == whole.splitlines()[:3]

    kept = results.read_text().replace('"line": 2', '"line":  2')  # shows if it is written again
    results.write_text(kept + '{"format": 1, "sta')
    assert batch(lines, "-o", results, "--resume", "--jobs", 2)[0] == 2
    assert results.read_text().startswith(kept)
    assert records(results.read_text()) == records(whole)
    assert batch(lines, "-o", results, "--resume")[0] == 2
    assert records(results.read_text()) == records(whole)


@pytest.mark.parametrize(
    "content",
    [
        None,
        "my thesis",
        "my\nthesis\n",
        '{"title": "my thesis"}',
        '{"status": "ok"}',
        "{my thesis",
        '{"format": 1, "status": "proved", "basis": "checked"}',
        "null",
    ],
)
def test_resume_leaves_any_other_file_alone(batch, tmp_path, content):
    results = tmp_path / "results.jsonl"
    content = content or batch([REFUTED], "--json")[1]
    results.write_text(content)
    status, _, err = batch([PROVED, REFUTED], "-o", results, "--resume")
    assert (status, results.read_text()) == (2, content)
    assert "results.jsonl" in err


def test_resume_keeps_a_whole_line_that_lacks_its_newline(batch, tmp_path):
    results, whole = tmp_path / "results.jsonl", batch([PROVED, BAD, REFUTED], "--json")[1]
    first = whole.index("\n")
    for length in (1, first - 1, first, first + 1, first + 40):
        results.write_text(whole[:length])
        batch([PROVED, BAD, REFUTED], "-o", results, "--resume")
        assert results.read_text() == whole


@pytest.mark.parametrize("options", [[], ["--resume"]])
def test_a_second_run_on_one_output_is_refused(batch, tmp_path, options):
    results, link = tmp_path / "results.jsonl", tmp_path / "link.jsonl"
    link.symlink_to(results)
    with result_file(results) as first:
        first.write("mine")
        status, _, err = batch([PROVED], "-o", link, *options)
    assert (status, "another run" in err, results.read_text()) == (2, True, "mine\n")
    assert batch([PROVED], "-o", results)[0] == 0
    assert statuses(results.read_text()) == ["proved"]


def test_bad_options_are_one_error(batch, tmp_path):
    for options, cause in [
        (["--resume"], "-o FILE"),
        (["-o", tmp_path / "claims.jsonl"], "also an input"),
        (["--jobs", 0], "jobs"),
        (["--jobs", 2, "--scheduler", "tcp://127.0.0.1:1"], "choose one"),
        (["--domain", "Q"], "unknown domain"),
        (["x*z"], "does not go with"),
    ]:
        status, out, err = batch([PROVED], *options)
        assert (status, out, cause in err) == (2, "", True)
    assert "no claims" in batch([" "])[2]


def test_long_work_shows_progress_on_standard_error(batch, monkeypatch):
    monkeypatch.setattr(console, "QUIET_SECONDS", 0)
    _, out, err = batch([PROVED] * 3, "--json")
    assert len(records(out)) == 3
    assert err.startswith("claims: 1 of 3")


def test_a_cluster_gives_the_same_lines_even_if_a_worker_is_killed(
    batch, scheduler, kill_a_worker, monkeypatch
):
    expected = batch([*MANY, BAD], "--json")[:2]
    assert batch([*MANY, BAD], "--json", "--scheduler", scheduler)[:2] == expected
    after(2, kill_a_worker, monkeypatch)
    assert batch([*MANY, BAD], "--json", "--scheduler", scheduler)[:2] == expected


@pytest.mark.parametrize("listening", [False, True])
def test_a_scheduler_that_does_not_answer(batch, monkeypatch, listening):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert batch([PROVED], "--scheduler", address) == (
            2,
            "",
            f"error: no Dask scheduler answers at {address}\n",
        )
