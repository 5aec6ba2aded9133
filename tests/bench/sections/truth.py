"""How far self times agree with perf's samples."""
import agreement
from figures import show
from lab import Lab


def measure(lab: Lab) -> None:
    lab.prepare("js-plain", "js-after-inlining", "json-plain", "json-before-inlining")
    samples = agreement.by_symbol(agreement.sample(lab, f"{lab.program('js-plain')} 300"))
    js = lab.program("js-after-inlining")
    for clock in "precise", "sampled":
        lab.output(f"fprof record --clock {clock} -o {clock} {js} 300")
        show(f"js: {clock} clock", agreement.overlap(lab, samples, clock), "of perf", least=0.8)
    show("js: raw times", agreement.overlap(lab, samples, "precise", "--raw-times"), "of perf")

    plain = lab.program("json-plain")
    samples = agreement.by_source_function(lab, plain, agreement.sample(lab, f"{plain} 300"))
    for clock in "precise", "sampled":
        lab.output(f"fprof record --clock {clock} ./json-before-inlining 100")
        # main only waits, and perf takes no samples of that.
        figure = agreement.overlap(lab, samples, "fprof.out", "--exclude main")
        show(f"json, hooks before inlining: {clock} clock", figure, "of perf")
