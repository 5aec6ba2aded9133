"""The formats that are not timelines, and hostile names in all of them."""
import json
import re
from xml.etree import ElementTree

import pytest

from support import reports
from support.callgrind import Callgrind
from support.perfetto import perfetto
from support.puppet import play
from support.workspace import Workspace

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def run(module_work):
    return play(module_work, """
        alpha{ spin:900 beta{ spin:900 alpha{ plugin{ spin:900 } } } } beta{ spin:900 }
        thread:worker extra{ spin:900 beta{ spin:900 } } }""")


def convert(work, kind, *arguments):
    return work.fprof("convert", "--to", kind, *arguments).stdout


def test_json_keeps_its_contract(run):
    profile = run.profile()
    assert profile.document["version"] == 1
    for index, node in enumerate(profile.tree):
        assert node["id"] == index and (node["parent"] < index or not index)
        assert sorted(node["children"]) == [
            child["id"] for child in profile.tree[1:] if child["parent"] == index]
        assert node["name"] == (profile.functions[node["function"]]["name"] if index else "root")
    plugin = profile.function("plugin")
    place = run.run("addr2line", "-e", plugin["module"], plugin["address"]).stdout
    assert place == f"{plugin['file']}:{plugin['line']}\n"
    assert profile.function("alpha")["total_ns"] == profile.paths("total_ns")["main;alpha"]


def test_callgrind_agrees_with_json(run):
    text, profile = convert(run, "callgrind"), run.profile()
    found = Callgrind(text)
    assert found.header["summary"] == found.header["totals"] == f"{profile.total_ns} 8"
    assert found.header["cmd"].endswith("puppet")
    assert int(found.header["pid"]) == reports.slices(run)[0].track[0]
    assert found.self_cost == {"[root]": 0, **{f["name"]: f["self_ns"] for f in profile.functions}}
    assert found.calls == {(caller.replace("root", "[root]"), callee): calls
                           for (caller, callee), calls in profile.edges().items()}
    assert re.search(r"ob=\(\d+\) \S+/libplugin.so\ncfi=\(\d+\) \S+/plugin.c\n", text)


def test_lost_time_is_a_named_entry(work):
    play(work, "alpha{ beta{ } } " * 100000)
    dump = bytearray((work / "fprof.out").read_bytes())
    dump[len(dump) // 2] ^= 0xff
    (work / "fprof.out").write_bytes(dump)
    found = Callgrind(convert(work, "callgrind"))
    assert found.self_cost["[lost]"] > 0 and 0 not in found.calls.values()
    assert sum(found.self_cost.values()) == int(found.header["totals"].split()[0])


def test_a_file_for_each_thread(run):
    convert(run, "callgrind", "--per-thread", "-o", "part")
    parts = [Callgrind(path.read_text()) for path in sorted(run.path.glob("part*"))]
    assert [part.calls["extra", "beta"] for part in parts] == [0, 1]
    assert sum(sum(part.self_cost.values()) for part in parts) == run.profile().total_ns
    done = run.fprof("convert", "--to=callgrind", "--per-thread", "-o", "part", "--thread=worker")
    assert "part-02 is left from an earlier run" in done.stderr


def test_folded_is_the_self_time_of_each_path(run):
    stacks = dict(line.split() for line in convert(run, "folded").splitlines())
    assert stacks == {path: str(ns) for path, ns in run.profile().paths("self_ns").items() if ns}


def test_flame_boxes_are_as_wide_as_their_time(run):
    boxes = ElementTree.fromstring(convert(run, "flamegraph")).findall(SVG + "g")
    profile = run.profile()
    widths = [(box.get("data-name"), float(box.find(SVG + "rect").get("width"))) for box in boxes]
    shares = [(node["name"], node["total_ns"] / profile.total_ns) for node in profile.tree[1:]]
    assert widths[0][0] == "all"
    assert sorted(widths[1:]) == [
        (name, pytest.approx(share * widths[0][1], abs=0.01)) for name, share in sorted(shares)]


@pytest.mark.parametrize("name, start", [
    ("a.svg", b"<?xml"), ("A.CSV", b"self_ns,"), ("callgrind.out.7", b"# callgrind"),
    ("a.folded", b"main"), ("a.trace.json", b'{"displayTimeUnit"'), ("a.pftrace", b"\n"),
])
def test_the_file_name_tells_the_format(run, name, start):
    run.fprof("convert", "-o", name)
    assert (run / name).read_bytes().startswith(start)


@pytest.mark.parametrize("options, complaint", [
    ("-o a.json", "does not tell the format"), ("", "needs --to"),
    ("--to csv --per-thread", "needs -o"), ("--to json --budget 1M", "for timelines"),
    ("--to json --sort max", "for csv"),
])
def test_options_that_do_not_go_together(run, options, complaint):
    assert complaint in run.fprof("convert", *options.split(), status=2).stderr


PRINTABLE = ['say "hi", \\ ok', "</text><script>alert(1)</script>]]>&amp;", "=1+1", "+x", "-x",
             "@x", "a;b 12", "(7) %s%n", "größe 日本語"]
UNPRINTABLE = ["two\nlines\r", "\x1b[31mred", "bad\udcff"]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    script = [word for name in PRINTABLE + UNPRINTABLE
              for word in (f"begin:{name}", f"instant:{name}", "spin:2000", "end")]
    work = Workspace(tmp_path_factory.mktemp("hostile"))
    return play(work, ["thread:\x1b[2J\"\udcff", *script, "}"])


def test_names_stay_whole_in_data_formats(hostile):
    names = {name.replace("\udcff", "\ufffd") for name in PRINTABLE + UNPRINTABLE}
    for items in (json.loads(convert(hostile, "json"))["functions"],
                  reports.chrome(hostile)["traceEvents"], perfetto(hostile).events):
        assert names <= {item["name"] for item in items}


def test_names_stay_text_in_a_spreadsheet(hostile):
    rows = reports.table(hostile)
    assert len(rows) == len(PRINTABLE + UNPRINTABLE) + 1
    assert {"'" * (name[0] in "=+-@") + name for name in PRINTABLE} <= set(rows)


def test_names_stay_text_in_the_flame_graph(hostile):
    svg = ElementTree.fromstring(convert(hostile, "flamegraph"))
    assert set(PRINTABLE) <= {box.get("data-name") for box in svg.iter(SVG + "g")}
    assert len(list(svg.iter(SVG + "script"))) == 1


def test_names_do_not_break_lines(hostile):
    assert set(PRINTABLE) <= set(Callgrind(convert(hostile, "callgrind")).self_cost)
    lines = convert(hostile, "folded").splitlines()
    assert len(lines) == len(PRINTABLE + UNPRINTABLE) + 1
    assert all(re.fullmatch(r"[^;]+(?<! 12) \d+", line) for line in lines)


@pytest.mark.parametrize("width", ["", "40"])
@pytest.mark.parametrize("command", [
    "top --per-thread", "top --by thread", "tree", "replay", "replay --tail 99", "info",
    "diff fprof.out fprof.out", "top --focus red", "top --thread 2J",
])
def test_names_do_not_act_on_the_terminal(hostile, command, width):
    done = hostile.fprof(*command.split(), text=False, env={"COLUMNS": width})
    assert not re.search("[\x00-\x09\x0b-\x1f]", (done.stdout + done.stderr).decode())
