import re
import socket

from support.puppet import play


def facts(work, *arguments):
    text = work.fprof("info", *arguments).stdout
    return dict(re.findall(r"^([a-z ]+): +(.*(?:\n .*)*)", text, re.MULTILINE))


def test_a_whole_run(work):
    play(work, "plugin{ } thread:worker alpha{ } begin:phase instant:now end } end")
    found = facts(work)
    assert found["command"].endswith("/puppet") and found["host"] == socket.gethostname()
    assert re.match(r"\d{4}-\d\d-\d\d \d\d:", found["date"])
    assert found["clock"].startswith("precise") and found["ended"] == "exited with status 0"
    assert (found["calls"], found["marks"]) == ("4", "1 span, 1 other mark")
    assert "end with no begin: 1" in found["misuse"] and found["lost"].startswith("nothing")
    assert re.search(r"worker \(\d+\) of process \d+: 2 calls", found["threads"])
    assert "libplugin.so: 1 of 1 function named" in found["modules"]


def test_a_crash(work):
    found = facts(play(work, "alpha{ begin:phase beta{ abort", "--clock", "sampled"))
    assert "SIGABRT" in found["ended"] and found["left open"] == "3 calls, 1 span"
    assert found["clock"].startswith("sampled every 200us")
