#include "libfmt/writers/writers.h"

static bool run_on_ranking(const struct writer *writer, const struct trace *trace,
                           const struct selection *selection, const struct output_options *options,
                           struct read_log *log) {
    struct ranking_options wanted = options->ranking;
    // Several dumps are most often the ranks of one job.
    wanted.compares_processes =
        writer->compares_ranks && trace->dump.runs.count > 1 && selection->thread_count > 1;
    struct ranking ranking;
    bool built = ranking_build(&ranking, trace, selection, &wanted, options->names, log);
    if (built)
        writer->of_ranking(&ranking, options);
    ranking_free(&ranking);
    return built;
}

bool writer_run(const struct writer *writer, const struct trace *trace,
                const struct selection *selection, const struct output_options *options,
                struct read_log *log) {
    struct output_options own = *options;
    own.messages = log->messages;
    if (writer->needs_full_names)
        own.names = NAMES_FULL;
    if (writer->of_ranking)
        return run_on_ranking(writer, trace, selection, &own, log);
    const struct rows *rows = trace_rows(trace, ROWS_OF_FUNCTIONS, own.names);
    if (writer->of_timeline) {
        writer->of_timeline(&(struct timeline){trace, selection, rows, log}, &own);
        return true;
    }
    struct profile profile;
    bool built =
        profile_build(&profile, trace, selection, (struct profile_options){.rows = rows}, log);
    if (built)
        writer->of_profile(&profile, &own);
    profile_free(&profile);
    return built;
}
