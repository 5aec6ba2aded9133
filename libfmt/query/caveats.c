#include "libfmt/query/caveats.h"

#include <inttypes.h>

#include "libfmt/query/notices.h"
#include "libfmt/query/omissions.h"
#include "libfmt/query/sampled.h"
#include "libfmt/text/units.h"
#include "libraw/os/portable.h"

char *ending_text(enum ending ending, uint32_t code) {
    switch (ending) {
    case ENDING_LIVE:
        return copy_text("is still running");
    case ENDING_EXITED:
        return format_text("exited with status %u", code);
    case ENDING_SIGNALED:
        return format_text("was killed by signal %u (SIG%s)", code, signal_name((int)code) ?: "RT");
    case ENDING_VANISHED:
        return copy_text("was killed, or replaced by exec");
    case ENDING_SNAPSHOT:
        return copy_text("was running when this snapshot was taken");
    case ENDING_CLOSED:
        return copy_text("closed the dump");
    case ENDING_CUT:
        return format_text("stopped recording early (%s)",
                           code ? strerror((int)code) : "the dump reached its maximum size");
    default:
        return copy_text("has no recorded end (the dump was cut short, or its .live folder was "
                         "lost or could not be written)");
    }
}

bool caveats_warn_of_ending(const struct dump *dump, enum ending ending,
                            struct messages *messages) {
    const struct process *first = NULL;
    size_t count = 0;
    ARRAY_EACH(process, dump->processes)
        if (process->ending == ending && !count++)
            first = process;
    if (!first)
        return false;
    AUTO_FREE char *how = ending_text(ending, first->ending_code);
    warn_user(messages, "%s is incomplete: process %s (%u) %s%s",
              dump->sources.items[first->source].name, first->name, first->pid, how,
              count > 1 ? format_short(", and so for %zu more", count - 1).text : "");
    return true;
}

static void warn_of_damage(const struct dump *dump, const struct findings *findings,
                           struct messages *messages) {
    ARRAY_EACH(damage, findings->damage)
        warn_user(messages, "%s is damaged at offset %" PRIu64 ": %s skipped",
                  dump->sources.items[damage->source].name, damage->offset,
                  format_count(damage->size, "byte").text);
    if (findings->damaged_places > findings->damage.count)
        warn_user(messages, "%" PRIu64 " places are damaged in all: %s skipped",
                  findings->damaged_places, format_size(findings->damaged_bytes).text);
    const char *name = dump->sources.items[0].name;
    // Damage and lost calls are missing frames too, and say more.
    if (findings->missing_frames && !findings->damaged_places && !findings->lost_events)
        warn_user(messages,
                  "%s is incomplete: it lacks %s of those that were written, so calls or names may "
                  "be missing",
                  name, format_count(findings->missing_frames, "frame").text);
    if (findings->lacks_run_ending)
        warn_user(messages,
                  "%s lacks its last frame: record was killed or the dump was cut short, so how "
                  "the run ended is not known",
                  name);
    struct short_text lost_calls = format_count((findings->lost_events + 1) / 2, "call");
    if (findings->lost_events && findings->lost_ns)
        warn_user(messages,
                  "about %s lost, so counts are too low; "
                  "the %s that is known to have passed shows as [lost]",
                  lost_calls.text, format_duration(findings->lost_ns).text);
    else if (findings->lost_events)
        warn_user(messages, "about %s lost, so counts are too low", lost_calls.text);
    else if (findings->damaged_places)
        warn_user(messages, "any calls in the damaged bytes are lost");
}

static void warn_of_clock(const struct dump *dump, struct messages *messages) {
    ARRAY_EACH(process, dump->processes)
        if (process->clock_stalled)
            warn_user(
                messages,
                "the sampled clock stopped ticking, so time from before that was noticed may be "
                "on the wrong calls; the precise clock took over");
    ARRAY_EACH(run, dump->runs)
        if (run->end_ns > run->monotonic_ns &&
            run->starved_ns > (run->end_ns - run->monotonic_ns) / 10)
            warn_user(messages,
                      "the sampled clock was starved for %s of %s, so short times are coarser than "
                      "a tick; leave it a free core, or use --clock precise",
                      format_duration(run->starved_ns).text,
                      format_duration(run->end_ns - run->monotonic_ns).text);
}

static bool has_events(const struct dump *dump) {
    return dump->functions.count > PSEUDO_FUNCTIONS || dump->has_marks || dump->cpu.pieces.count;
}

void caveats_collect(const struct trace *trace, const struct selection *selection,
                     const struct read_log *log) {
    struct messages *messages = log->messages;
    const struct findings *findings = &log->findings;
    warn_of_damage(&trace->dump, findings, messages);
    caveats_warn_of_ending(&trace->dump, ENDING_CUT, messages);
    caveats_warn_of_ending(&trace->dump, ENDING_NONE, messages);
    caveats_warn_of_ending(&trace->dump, ENDING_LIVE, messages);
    if (findings->forced_exits || findings->stray_exits)
        warn_user(messages,
                  "repaired %s and %s after jumps that could not be seen; counts are exact, "
                  "but some calls may be under the wrong caller, and their times wrong too",
                  format_count(findings->forced_exits, "missing exit").text,
                  format_count(findings->stray_exits, "unmatched exit").text);
    if (has_events(&trace->dump)) // else caveats_require_events has given the cause
        notices_warn(&trace->dump, messages);
    warn_of_clock(&trace->dump, messages);
    sampled_advise(&trace->dump, messages);
    uint64_t end_ns = MAXIMUM(log->end_ns, trace->dump.duration_ns);
    if (selection->from_ns > end_ns && end_ns)
        warn_user(messages, "--time starts at %s, but the last event is at %s",
                  format_duration(selection->from_ns).text, format_duration(end_ns).text);
}

void caveats_state_omissions(const struct trace *trace, struct messages *messages) {
    AUTO_FREE char *skipped = omissions_skipped_text(trace),
                   *dropped = omissions_dropped_text(trace);
    if (skipped)
        warn_user(messages, "%s", skipped);
    if (dropped)
        warn_user(messages, "%s", dropped);
}

bool caveats_is_whole(const struct trace *trace, const struct read_log *log) {
    ARRAY_EACH(process, trace->dump.processes)
        if (process->ending <= ENDING_LIVE || process->ending == ENDING_CUT)
            return false;
    ARRAY_EACH(notice, trace->dump.notices)
        if (notice_means_missing_calls(notice))
            return false;
    return !log->findings.missing_frames && !log->findings.lost_events &&
           !log->findings.damaged_places && !log->findings.lacks_run_ending;
}

bool caveats_require_events(const struct dump *dump, struct messages *messages) {
    if (has_events(dump))
        return true;
    const char *name = dump->sources.items[0].name;
    ARRAY_EACH(notice, dump->notices) {
        AUTO_FREE char *text = notice_text(notice);
        if (notice_means_missing_calls(notice))
            return fail(messages, "%s is incomplete and holds no calls: %s", name, text);
        if (notice->kind == NOTICE_OTHER)
            return fail(messages, "%s holds no calls: %s", name, text);
    }
    ARRAY_EACH(process, dump->processes) {
        AUTO_FREE char *how = ending_text(process->ending, process->ending_code);
        if (process->ending == ENDING_CUT || process->ending == ENDING_NONE)
            return fail(messages, "%s is incomplete and holds no calls: the program %s", name, how);
    }
    return fail(
        messages,
        "%s holds no calls. Build the program with $(fprof flags), -finstrument-functions (gcc, "
        "gfortran) or -finstrument-functions-after-inlining (clang). A static program must also "
        "link the runtime: $(pkg-config --static --libs fprof). A paused one must be started, and "
        "LD_PRELOAD must reach the program",
        name);
}
