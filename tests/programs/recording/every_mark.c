// Uses all of fprof.h once, as C and as C++. It prints how many arguments were evaluated.
#include <fprof.h>
#include <stdio.h>

static int evaluated;

#define SEEN(value) (evaluated++, value)

int main(void) {
    const char *category = "cat";
    struct fprof_arg args[3];
    args[0] = fprof_integer("integer", -7);
    args[1] = fprof_real("real", 0.25);
    args[2] = fprof_text("text", "a\"b");
    fprof_stop();
    if (fprof_is_active() || !fprof_open(SEEN("first")))
        puts("not open");
    fprof_close();
    FPROF_DUMP(SEEN("marks"));
    fprof_start();
    fprof_set_process_name("process");
    fprof_set_thread_name("thread");
    fprof_set_metadata("key", "earlier");
    fprof_set_metadata("key", "value");
    FPROF_SCOPE(SEEN("scope"));
    FPROF_SCOPE_WITH(category, "scope with", args, 3);
    fprof_begin("span");
    fprof_instant("instant", FPROF_PROCESS);
    fprof_counter("counter", "series", SEEN(1.5));
    fprof_flow_start("flow", 1);
    fprof_flow_step("flow", 1);
    fprof_flow_end("flow", 1);
    fprof_async_begin("async", 2);
    fprof_async_instant("async", 2);
    fprof_async_end("async", 2);
    fprof_end();
    fprof_flush();
    fprof_set_track(70, 71);
    fprof_begin_with(category, "span with", args, 2);
    fprof_instant_with(category, "instant with", FPROF_GLOBAL, args, 3);
    fprof_counter_with(category, "counter with", args, 2);
    fprof_flow_start_with(category, "flow with", 3);
    fprof_flow_step_with(category, "flow with", 3);
    fprof_flow_end_with(category, "flow with", 3);
    fprof_async_begin_with(category, "async with", 4);
    fprof_async_instant_with(category, "async with", 4);
    fprof_async_end_with(category, "async with", 4);
    fprof_end();
    fprof_set_track(0, 0);
    printf("%d\n", evaluated);
    return 0;
}
