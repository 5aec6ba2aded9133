"""The figures of docs/performance.md, each beside its target. scripts/bench runs this."""
import argparse
from pathlib import Path

import agreement
from lab import INSTRUMENT, SOURCES, Lab, Times

# uftrace at its fastest. On js it must trace library calls, or longjmp defeats it.
UFTRACE = {"fib": "--no-libcall", "js": "", "json": "--no-libcall"}
REPORTS = "top", "tree", "convert --to callgrind", "convert --to json"


def show(what: str, value: float | Times, unit: str, most: float = 0, least: float = 0) -> None:
    figure = value.best if isinstance(value, Times) else value
    median = f"(median {value.median:.2f})" if isinstance(value, Times) else ""
    target = f"at most {most:g}" if most else f"at least {least:g}" if least else ""
    verdict = "MISSED" if (most and figure > most) or (least and figure < least) else ""
    print(f"{what:44}{figure:8.2f} {unit:13}{median:16}{target:14}{verdict}".rstrip(), flush=True)


def size(path: str) -> int:
    files = Path(path).iterdir() if Path(path).is_dir() else [Path(path)]
    return sum(file.stat().st_size for file in files if file.is_file())


def record(lab: Lab) -> None:
    for name in UFTRACE:
        program, is_real = lab.program(name), name != "fib"
        floor, empty, precise, sampled, paused = lab.race(
            lab.floor(program), program, f"fprof record -o precise {program}",
            f"fprof record --clock sampled -o sampled {program}",
            f"fprof record --paused -o paused {program}")
        (uftrace,) = lab.race(f"uftrace record {UFTRACE[name]} {program}", rounds=2)
        calls = lab.calls("precise")
        show(f"{name}: the floor, {calls / 1e6:.1f} M calls", floor * (1e9 / calls), "ns a call")
        show(f"{name}: glibc's empty hooks", empty / floor, "× floor")
        show(f"{name}: precise clock", precise / floor, "× floor", most=1.4 if is_real else 1.8)
        show(f"{name}: sampled clock", sampled / floor, "× floor", most=0.7 * is_real)
        show(f"{name}: uftrace", uftrace / floor, "× floor")
        show(f"{name}: paused", paused / empty, "× empty", most=2)
        show(f"{name}: precise dump", size("precise") / calls, "bytes a call", most=is_real)
        show(f"{name}: sampled dump", size("sampled") / calls, "bytes a call", most=0.25 * is_real)
        show(f"{name}: uftrace's data", size("uftrace.data") / calls, "bytes a call")


def reports(lab: Lab) -> None:
    for name in "js", "json":
        lab.output(f"fprof record {lab.program(name)}; uftrace record {UFTRACE[name]} ./{name}")
        theirs, *ours = lab.race("uftrace report", *(f"fprof {r}" for r in REPORTS), rounds=3)
        show(f"{name}: uftrace report", theirs * (1e9 / lab.calls("fprof.out")), "ns a call")
        for report, times in zip(REPORTS, ours):
            show(f"{name}: {report}", theirs / times, "× as fast", least=40)
        memory = max(lab.megabytes(f"fprof {report}") for report in REPORTS)
        show(f"{name}: most memory", memory, "MB", most=64)
        theirs, chrome = lab.race(
            "uftrace dump --chrome", "fprof convert --to chrome --budget 0", rounds=1)
        show(f"{name}: all of a Chrome trace", (theirs / chrome).best, "× as fast", least=8)
        perfetto = int(lab.output("fprof convert --to perfetto --budget 0 | wc -c"))
        show(f"{name}: Perfetto", perfetto / 2 / lab.calls("fprof.out"), "bytes an event", most=14)


def threads(lab: Lab) -> None:
    json, program = lab.program("json"), lab.program("threads")
    one, two = lab.race(f"fprof record {json} 20 1", f"fprof record {json} 20 2")
    show("json: a call in one of two busy threads", two / one, "× one thread", most=1.15)
    short = f"{program} short"
    plain, traced = lab.race(f"{short} 10000", f"fprof record {short} 10000")
    show("10,000 short threads: each", (traced - plain) * 100, "µs", most=50)
    show("10,000 short threads: dump", size("fprof.out") / 1e6, "MB", most=4)
    preloaded = f"env LD_PRELOAD={next(lab.build.glob('lib*/**/libfprof.so.1'))}"
    many, few = (lab.megabytes(f"{preloaded} {short} {count}") for count in (10000, 100))
    show("10,000 short threads: memory", many / few, "× that of 100")
    more = lab.megabytes(f"{preloaded} {program} live 200") - lab.megabytes(f"{program} live 200")
    show("a live thread", more / 200, "MB", most=1)


def names(lab: Lab) -> None:
    source = Path("symbols.c")
    if not source.exists():
        functions = "".join(f"void f{i}(void) {{ __asm__(\"\"); }}\n" for i in range(45000))
        calls = "".join(f"f{i * 22}();" for i in range(2000))
        source.write_text(f"{functions}int main(void) {{ {calls} }}\n")
    lab.output(f"fprof record --no-names {lab.program('symbols', 'gcc', INSTRUMENT, 'symbols.c')}")
    symbols, lines = lab.race("fprof top", "fprof convert --to json")
    show("naming 2,000 of 45,000 functions", symbols, "s", most=0.2)
    show("the same with files and lines", lines, "s", most=0.2)
    json = lab.program("json")
    # On its own: as the difference between two recordings it would drown in the noise.
    without, adding = lab.race(f"fprof record --no-names {json}", "fprof symbolize")
    show("json: adding the names", adding / without * 100, "% of record", most=10)


def spans(lab: Lab) -> None:
    libdir = next(lab.build.glob("lib*/**/libfprof.a")).parent
    program = lab.program("spans", "gcc", f"{SOURCES}/spans.c", f"-I{lab.build}/include",
                          f"-L{libdir}", f"-Wl,-rpath,{libdir}", "-lfprof")
    floor, traced = lab.race(lab.floor(f"{lab.program('fib')} 33"), f"{program} 11405773")
    show("a span", traced / floor, "× floor", most=2.5)


def truth(lab: Lab) -> None:
    samples = agreement.by_symbol(agreement.sample(lab, f"{lab.program('js-plain')} 300"))
    js = lab.program("js-after-inlining")
    for clock in "precise", "sampled":
        lab.output(f"fprof record --clock {clock} -o {clock} {js} 300")
        show(f"js: {clock} clock", agreement.overlap(lab, samples, clock), "of perf", least=0.8)
    show("js: raw times", agreement.overlap(lab, samples, "precise", "--raw-times"), "of perf")

    plain = lab.program("json-plain")
    samples = agreement.by_source_function(lab, plain, agreement.sample(lab, f"{plain} 300"))
    for clock in "precise", "sampled":
        lab.output(f"fprof record --clock {clock} {lab.program('json-recommended')} 300")
        # main only waits, and perf takes no samples of that.
        figure = agreement.overlap(lab, samples, "fprof.out", "--exclude main")
        show(f"json, recommended flags: {clock} clock", figure, "of perf")


def billion(lab: Lab) -> None:
    js = lab.program("js")
    for job, command in ("record", f"fprof record -o {{0}} {js} {{0}}"), ("top", "fprof top {0}"):
        small, large = (f"/usr/bin/time -f %M -o {rounds}.kb {command.format(rounds)}"
                        for rounds in (70, 700))
        short, long = lab.race(small, large, rounds=2)
        memory = int(Path("700.kb").read_text()) / int(Path("70.kb").read_text())
        show(f"{job}: time for ten times the calls", long / short, "×", most=11)
        show(f"{job}: memory for ten times the calls", memory, "×")
    show("calls in the larger run", lab.calls("700") / 1e9, "billion", least=1)


def main() -> None:
    jobs = record, reports, threads, names, spans, truth, billion
    sections = {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=9, help="how often to time a command")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no section {', '.join(unknown)}: use {', '.join(sections)}")
    lab = Lab(arguments.build.resolve(), arguments.rounds)
    for name in arguments.sections or sections:
        print(f"\n{name}")
        sections[name](lab)
    lab.output("rm -rf uftrace.data* ./*.old precise sampled paused fprof.out 70 700")


if __name__ == "__main__":
    main()
