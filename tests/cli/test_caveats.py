"""Reports say what a dump lacks, and give no figure that would mislead."""
import errno
import json
import re

import pytest

from support import frames, hooked, reports
from support.frames import EXIT, FIRST_ENTRY, pack
from support.puppet import play
from support.reports import table

SKIPPED, NOTICE = 5, 6
BY_OVERHEAD, BY_PATTERN = 1, 2
OTHER, NOT_RECORDED, FOREIGN_HOOKS, STOPPED, UNSEEN_SWITCHES, LOST_SAMPLES = range(6)
SYMBOLS = {0x10: "main", 0x20: "tiny", 0x30: "tiny.isra.0", 0x40: "leaf", 0x50: "unseen"}


def skipped(reason, *addresses):
    head = pack(reason, 1, frames.module("/no/program"), len(addresses), *addresses)
    return frames.record(SKIPPED, head, version=2)


def notice(kind, number=0, subject="", reason=""):
    return frames.record(NOTICE, pack(kind, 100, number, subject, reason), version=2)


def write_dump(work, *more):
    """main calls tiny, which calls leaf, and then a clone of tiny. Each step takes 1 ns."""
    main, tiny, clone, leaf = range(FIRST_ENTRY, FIRST_ENTRY + 4)
    codes = [main, tiny, leaf, EXIT, EXIT, clone, EXIT, EXIT]
    (work / "fprof.out").write_bytes(
        b"".join([frames.events(codes, [*SYMBOLS][:4]), frames.names(SYMBOLS), *more]))


@pytest.mark.parametrize("address", [0x20, 0x30])
def test_a_skipped_function_is_hidden_with_all_its_clones(work, address):
    write_dump(work, skipped(BY_OVERHEAD, address), skipped(BY_PATTERN, 0x50))
    profile = work.profile()
    assert profile.paths() == {"main": 1, "main;leaf": 1}
    assert profile.paths("self_ns") == {"main": 6, "main;leaf": 1}
    assert [(entry["name"], entry["reason"]) for entry in profile.document["skipped"]] == [
        ("tiny", "overhead"), ("unseen", "pattern")]
    assert reports.replay(work) == ["main {", "  leaf", "} main"]
    for command in ["top"], ["tree"], ["replay"], ["convert", "--to", "callgrind"]:
        done = work.fprof(*command)
        assert (done.stdout + done.stderr).count("tiny, unseen were skipped") == 1
    assert re.search(r"skipped: +2 functions\n +tiny, by --max-overhead\n +unseen, by --skip\n",
                     work.fprof("info").stdout)


@pytest.mark.parametrize("option", ["--focus", "--exclude", "--drop"])
def test_a_filter_cannot_act_on_the_few_recorded_calls_of_a_skipped_function(work, option):
    write_dump(work, skipped(BY_OVERHEAD, 0x20))
    profile = work.profile(option, "tiny")
    assert profile.paths() == ({} if option == "--focus" else {"main": 1, "main;leaf": 1})
    assert "--keep 'tiny'" in profile.warnings


@pytest.mark.parametrize("record, words", [
    (notice(OTHER, reason="the moon \033[1m fell"), ["the moon \\x1b[1m fell"]),
    (notice(NOT_RECORDED, errno.EACCES, "/bin/kid"), ["/bin/kid was not", "Permission denied"]),
    (notice(FOREIGN_HOOKS, subject="libown.so"), ["libown.so", "own hooks"]),
    (notice(STOPPED, errno.ENOMEM), ["process 100 stopped", "Cannot allocate memory"]),
    (notice(UNSEEN_SWITCHES, 7), ["7 times", "times are wrong"]),
    (notice(LOST_SAMPLES, 12), ["lost 12"]),
], ids=range(6))
def test_a_notice_is_a_warning(work, record, words):
    write_dump(work, record)
    for text in work.fprof("top").stderr, work.fprof("info").stdout:
        assert all(word in text for word in words), text


def test_a_gate_does_not_pass_on_a_dump_that_lacks_a_program(work):
    write_dump(work, notice(NOT_RECORDED, subject="/bin/kid"))
    assert "fprof.out is incomplete: /bin/kid" in work.fprof("top").stderr
    assert "cannot judge" in work.fprof(
        "diff", "--fail-if", "calls>5%", "fprof.out", "fprof.out", status=1).stderr


def test_a_flood_of_notices_is_counted(work):
    write_dump(work, *(notice(NOT_RECORDED, subject=f"/bin/kid{i}") for i in range(50)))
    warnings = work.fprof("top").stderr
    assert warnings.count("not recorded") == 10 and "40 more notices" in warnings
    assert work.fprof("info").stdout.count("not recorded") == 50


def test_a_notice_explains_an_empty_dump(work):
    (work / "fprof.out").write_bytes(notice(FOREIGN_HOOKS, subject="./app"))
    error = work.fprof("top", status=1).stderr
    assert "holds no calls: ./app has its own hooks" in error and "-finstrument" not in error
    assert work.fprof("info").stderr.count("own hooks") == 1


@pytest.mark.parametrize("tick_ns, is_marked", [(0, False), (1, True)])
def test_a_cheaper_hook_does_not_make_tiny_calls_trusted(work, tick_ns, is_marked):
    (frame,) = frames.split(frames.events([FIRST_ENTRY, EXIT] * 100, [0x20]))
    head = frame.head.replace(pack(0, 0, 1 << 32), pack(tick_ns, 0, 1 << 32))
    (work / "fprof.out").write_bytes(frames.record(frames.EVENTS, head, frame.body))
    assert reports.top(work)[0]["self"] == "~" * is_marked + "100ns"


def test_top_says_that_the_run_died(work):
    assert "killed" not in play(work, "alpha{ }").fprof("top").stdout
    assert "killed by signal 6 (SIGABRT)" in play(work, "alpha{ abort").fprof("top").stdout


def test_the_tail_of_a_crash_leads_to_what_came_before_the_handler(work):
    play(work, "get_one{ } alpha{ get_two{ } delta{ " + "beta{ } " * 50000 + "abort")
    assert "--exclude NAME" in work.fprof("replay", "--tail", "2").stdout
    options = "--tail", "2", "--exclude", "delta"
    assert reports.replay(work, *options) == ["  alpha {", "    get_two"]
    assert work.fprof("replay", *options).stdout.endswith("first:\n  alpha\n  main\n")


def cpu_and_total(work, *options):
    (row,) = table(work, "--by", "thread", "--columns", "total,cpu", *options).values()
    return row["cpu_ns"] and int(row["cpu_ns"]), int(row["total_ns"])


def test_cpu_time_is_of_the_same_stretch_and_basis_as_the_total(work):
    hooked.record(work, "m", (5_000_000, "f."), ".")
    (cpu, total), (raw_cpu, raw_total) = cpu_and_total(work), cpu_and_total(work, "--raw-times")
    assert 0 < raw_cpu <= raw_total
    assert (cpu or 0) == pytest.approx(max(0, raw_cpu - (raw_total - total)), abs=raw_total / 20)
    assert cpu_and_total(work, "--time", f"..{raw_total // 10}ns")[0] == ""
    assert cpu_and_total(work, "--drop", "f")[0] == ""


def test_processes_that_share_a_pid_stay_apart(work):
    play(work, "alpha{ }")
    once = (work / "fprof.out").read_bytes()
    (work / "other").write_bytes(once)
    assert len(table(work, "--by", "process", "fprof.out", "other")) == 2
    tracks = {call.track for call in reports.slices(work, "fprof.out", "other")}
    assert len({pid for pid, _ in tracks}) == 2


def test_a_rank_is_shown_with_its_process(work):
    for rank in range(2):
        work.env.update(OMPI_COMM_WORLD_RANK=str(rank), OMPI_COMM_WORLD_SIZE="2")
        play(work, "alpha{ }")
    del work.env["OMPI_COMM_WORLD_RANK"], work.env["OMPI_COMM_WORLD_SIZE"]
    assert {name.split(") ")[1] for name in table(work, "--by", "process")} == {
        "[rank 0]", "[rank 1]"}
    assert "[rank 1]" in json.dumps(reports.chrome(work))
