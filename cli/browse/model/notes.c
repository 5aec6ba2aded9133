#include "cli/browse/model/notes.h"

#include "libfmt/text/text.h"
#include "libfmt/writers/terminal/advice.h"
#include "libfmt/writers/terminal/summary.h"
#include "libfmt/writers/terminal/top.h"

static void put_warnings(const struct scope *scope, const struct screen *screen) {
    ARRAY_EACH(warning, scope->origin->log->messages->warnings.entries) {
        AUTO_FREE char *clean = text_clean(warning->bytes);
        note_put(screen, "Warning: %s", clean);
    }
    top_put_deaths(&scope->origin->trace->dump, screen);
}

static void put_all(const struct scope *scope, const struct screen *screen) {
    const struct profile *profile = &scope->profile;
    summary_put_profile(profile, screen);
    fputs("\n", screen->out);
    put_warnings(scope, screen);
    top_put_time_notes(&scope->ranking, screen);
    advice_put_on_waiting(&scope->ranking, screen);
    advice_put(&scope->ranking, screen);
}

static char *text_of(const struct scope *scope,
                     void (*put)(const struct scope *, const struct screen *)) {
    char *text = NULL;
    size_t size;
    struct screen screen = {checked(open_memstream(&text, &size)), UNLIMITED_WIDTH};
    put(scope, &screen);
    fclose(screen.out);
    return text;
}

char *notes_warnings(const struct scope *scope) {
    return text_of(scope, put_warnings);
}

char *notes_all(const struct scope *scope) {
    return text_of(scope, put_all);
}
