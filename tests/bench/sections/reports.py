"""Reports against uftrace's."""
from figures import show
from lab import Lab
from workloads import UFTRACE_OPTIONS

REPORTS = "top", "tree", "convert --to callgrind", "convert --to json"


def record_with_both(lab: Lab, name: str, size: int) -> None:
    lab.output(f"fprof record ./{name} {size} && rm -rf uftrace.data && "
               f"uftrace record {UFTRACE_OPTIONS[name]} ./{name} {size}")


def measure(lab: Lab) -> None:
    lab.prepare("js", "json")
    for name in "js", "json":
        record_with_both(lab, name, 20)
        theirs, *ours = lab.race("uftrace report", *(f"fprof {report}" for report in REPORTS),
                                 rounds=3, slow=["uftrace report"])
        show(f"{name}: uftrace report", theirs * (1e9 / lab.calls("fprof.out")), "ns a call")
        for report, times in zip(REPORTS, ours):
            show(f"{name}: {report}", theirs / times, "× as fast", least=40)
        memory = max(lab.megabytes(f"fprof {report}") for report in REPORTS)
        show(f"{name}: most memory", memory, "MB", most=64)

        record_with_both(lab, name, 3)  # a timeline is far more work for each call
        theirs, chrome = lab.race(
            "uftrace dump --chrome", "fprof convert --to chrome --budget 0", rounds=1)
        show(f"{name}: all of a Chrome trace", (theirs / chrome).best, "× as fast", least=8)
        perfetto = int(lab.output("fprof convert --to perfetto --budget 0 | wc -c"))
        show(f"{name}: Perfetto", perfetto / 2 / lab.calls("fprof.out"), "bytes an event", most=14)
