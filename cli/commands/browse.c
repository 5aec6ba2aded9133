#include "cli/browse/drawing.h"
#include "cli/browse/terminal.h"
#include "cli/commands/reporting.h"

static void converse(struct browser *browser) {
    while (!browser->has_quit) {
        struct canvas canvas = terminal_canvas();
        browser_draw(browser, &canvas);
        terminal_show(&canvas);
        canvas_free(&canvas);
        browser_press(browser, terminal_read_key());
    }
}

static bool browse(struct request *request, struct reporting *reporting) {
    const struct trace *trace = &reporting->trace;
    struct origin origin = {trace, trace_rows(trace, ROWS_OF_FUNCTIONS, request->output.names),
                            &request->report, &reporting->log};
    struct browser browser;
    bool has_started =
        browser_open(&browser, origin, &reporting->selection) && terminal_start(&request->messages);
    if (has_started) {
        reporting->log.progress = terminal_show_progress;
        converse(&browser);
        terminal_stop();
    }
    browser_close(&browser);
    return has_started;
}

static int run(struct request *request) {
    return terminal_find(&request->messages) ? reporting_run(request, browse) : STATUS_FAILED;
}

const struct command browse_command = {
    .name = "browse",
    .bit = FOR_BROWSE,
    .operands = "[DUMP...]",
    .summary = "Explore a profile in the terminal",
    .example = "fprof browse",
    .run = run,
};
