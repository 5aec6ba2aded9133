#include <fnmatch.h>

#include "libfmt/text/text.h"
#include "libfmt/writers/writers.h"

const struct format formats[] = {
    {"callgrind", "for kcachegrind", &callgrind_writer, NAMES_FULL,
     "*.callgrind callgrind.out callgrind.out.*", false, false},
    {"json", "functions and the call tree", &json_writer, NAMES_FULL, "", false, false},
    {"csv", "the table of top", &csv_writer, NAMES_SHORT, "*.csv", false, false},
    {"folded", "stacks for flamegraph.pl and speedscope", &folded_writer, NAMES_SHORT,
     "*.folded *.collapsed", false, false},
    {"flamegraph", "an interactive SVG", &flamegraph_writer, NAMES_SHORT, "*.svg", false, false},
    {"pprof", "for pprof, with time and calls", &pprof_writer, NAMES_SHORT, "*.pb.gz *.pprof", true,
     false},
    {"chrome", "a timeline in Chrome's JSON", &chrome_writer, NAMES_SHORT,
     "*.chrome.json *.trace.json", false, true},
    {"perfetto", "a timeline in Perfetto's protobuf", &perfetto_writer, NAMES_SHORT,
     "*.pftrace *.perfetto-trace *.perfetto", true, true},
};

const size_t known_formats = COUNT_OF(formats);

const struct format *format_for_file(const char *path) {
    // From the end, so that an extension wins over callgrind's prefix.
    for (size_t i = known_formats; i--;) {
        AUTO_FREE char *globs = copy_text(formats[i].file_names);
        for (char *rest = globs, *glob; (glob = strsep(&rest, " "));)
            if (*glob && fnmatch(glob, path_name(path), FNM_CASEFOLD) == 0)
                return &formats[i];
    }
    return NULL;
}
