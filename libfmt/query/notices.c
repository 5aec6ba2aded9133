#include "libfmt/query/notices.h"

#include <inttypes.h>

#include "libfmt/text/units.h"

enum { MAX_WARNINGS = 10 };

// " (reason: error)", with whichever of the two there are.
static char *cause_text(const struct notice *notice, bool has_errno) {
    const char *error = has_errno && notice->number ? strerror((int)notice->number) : "";
    if (!*notice->reason && !*error)
        return copy_text("");
    return format_text(" (%s%s%s)", notice->reason, *notice->reason && *error ? ": " : "", error);
}

char *notice_text(const struct notice *notice) {
    AUTO_FREE char *cause =
        cause_text(notice, notice->kind == NOTICE_NOT_RECORDED || notice->kind == NOTICE_STOPPED);
    struct short_text process =
        notice->pid ? format_short("process %u", notice->pid) : format_short("the program");
    // The subject is preferred to the pid, so that a thousand children give one line.
    const char *who = *notice->subject ? notice->subject : process.text;
    switch (notice->kind) {
    case NOTICE_NOT_RECORDED:
        return format_text("%s was not recorded%s, so its calls are missing", who, cause);
    case NOTICE_FOREIGN_HOOKS:
        return format_text("%s has its own hooks, or binds __cyg_profile_func_enter to something "
                           "other than fprof%s, so its calls are missing",
                           who, cause);
    case NOTICE_STOPPED:
        return format_text("%s stopped recording early%s, so its later calls are missing", who,
                           cause);
    case NOTICE_UNSEEN_SWITCHES:
        return format_text("%s switched stacks unseen%s%s; counts are exact, but callers and times "
                           "are wrong around that",
                           who,
                           notice->number
                               ? format_short(" %s", format_count(notice->number, "time").text).text
                               : "",
                           cause);
    case NOTICE_LOST_SAMPLES:
        return format_text("the kernel lost %" PRIu64 " of its samples and context switches%s, so "
                           "some waiting and some time in libraries shows as the caller's own",
                           notice->number, cause);
    default:
        return format_text("%s%s%s", notice->subject, *notice->subject ? ": " : "",
                           *notice->reason ? notice->reason
                                           : "the dump has a notice that this fprof does not know");
    }
}

void notices_warn(const struct dump *dump, struct messages *messages) {
    struct intern_table texts = {0};
    ARRAY_EACH(notice, dump->notices) {
        AUTO_FREE char *text = notice_text(notice);
        if (intern_text_index(&texts, text) >= MAX_WARNINGS)
            continue;
        if (notice_means_missing_calls(notice))
            warn_user(messages, "%s is incomplete: %s", dump->sources.items[notice->source].name,
                      text);
        else
            warn_user(messages, "%s", text);
    }
    if (texts.entries.count > MAX_WARNINGS)
        warn_user(messages, "`fprof info` lists %s like these",
                  format_count(texts.entries.count - MAX_WARNINGS, "more notice").text);
    intern_table_free(&texts);
}

bool notice_means_missing_calls(const struct notice *notice) {
    return notice->kind == NOTICE_NOT_RECORDED || notice->kind == NOTICE_FOREIGN_HOOKS ||
           notice->kind == NOTICE_STOPPED || notice->kind == NOTICE_UNREAD;
}
