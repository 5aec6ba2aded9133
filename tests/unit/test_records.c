// The records that have only a head go through the real encoder and reader.
#include <sys/mman.h>
#include <unistd.h>

#include "libraw/reader/dump.h"
#include "tests/unit/unit.h"

static struct encoder encoder;
static int fd;
static struct dump dump;

static int start(__attribute__((unused)) void **state) {
    fd = memfd_create("dump", 0);
    return fd < 0;
}

static int finish(__attribute__((unused)) void **state) {
    dump_close(&dump);
    encoder_release(&encoder);
    return close(fd);
}

static void append(struct piece frame) {
    assert_true(frame.size);
    assert_int_equal(write(fd, frame.bytes, frame.size), frame.size);
}

static void append_process(uint64_t key, enum ending ending, uint64_t frames_before) {
    append(encode_process_record(&encoder,
                                 &(struct process_facts){.key = key, .pid = 1, .ending = ending},
                                 (struct catalog_view){0}, frames_before));
}

static void open_dump(void) {
    AUTO_FREE char *path = format_text("/proc/self/fd/%d", fd);
    assert_true(dump_open(&dump, (const char *[]){path}, 1, &(struct messages){0}));
    assert_int_equal(dump.at_open.damaged_places, 0);
}

TEST(processes_that_share_a_pid_keep_their_own_rank_and_host) {
    for (uint64_t key = 1; key <= 2; key++) {
        struct run_facts run = {key, .cpu_ns = 7 * key, .counter_step = 24, .job = "2 of job 9"};
        run.rank[0] = (char)('0' + key);
        run.host[0] = (char)('a' + key);
        append(encode_run(&encoder, &run));
        append_process(key, ENDING_EXITED, 1);
    }
    open_dump();
    assert_int_equal(dump.processes.count, 2);
    const struct run *run = &dump.runs.items[dump.processes.items[1].run];
    assert_string_equal(run->rank, "2");
    assert_string_equal(run->host, "c");
    assert_string_equal(run->job, "2 of job 9");
    assert_int_equal(run->cpu_ns, 14);
    assert_int_equal(run->counter_step, 24);
    assert_int_equal(dump.at_open.missing_frames, 0);
}

TEST(missing_frames_are_counted_for_each_run) {
    append(encode_run(&encoder, &(struct run_facts){1, .has_recorder = true}));
    append_process(1, ENDING_NONE, 3);
    append_process(1, ENDING_EXITED, 4);
    append(encode_run(&encoder, &(struct run_facts){2}));
    append_process(2, ENDING_EXITED, 2);
    open_dump();
    assert_int_equal(dump.at_open.missing_frames, 2 + 1);
    assert_true(dump.at_open.lacks_run_ending);
}

TEST(frames_that_were_dropped_are_not_missing) {
    append(encode_run(&encoder, &(struct run_facts){1, 5000, .monotonic_ns = 1000}));
    append_process(1, ENDING_EXITED, 900);
    append(encode_dropped(&encoder, 1700));
    append(encode_dropped(&encoder, 1300));
    open_dump();
    assert_int_equal(dump.at_open.missing_frames, 0);
    assert_true(dump.has_dropped);
    assert_int_equal(dump.dropped_ns, 700);
}

TEST(skipped_functions_are_listed_and_named_though_never_called) {
    const struct module_identity module = {"/lib/a.so", (const uint8_t *)"id", 2};
    const uint64_t addresses[] = {0x10, UINT64_MAX};
    append(encode_skipped(&encoder, &module, SKIP_OVERHEAD, addresses, 2));
    append(encode_skipped(&encoder, NULL, SKIP_PATTERN, addresses, 1));
    append(encode_names(&encoder, &module, &(struct function_name){0x10, "tiny"}, &(size_t){1}));
    open_dump();
    assert_true(dump.has_skipped);
    assert_int_equal(dump.functions.count, PSEUDO_FUNCTIONS + 3);
    const struct function *functions = dump.functions.items + PSEUDO_FUNCTIONS;
    assert_string_equal(functions[0].name, "tiny");
    assert_string_equal(dump.modules.items[functions[1].module].path, "/lib/a.so");
    assert_int_equal(functions[1].address, UINT64_MAX);
    assert_int_equal(functions[1].skipped, SKIP_OVERHEAD);
    assert_int_equal(functions[2].module, NO_INDEX);
    assert_int_equal(functions[2].skipped, SKIP_PATTERN);
}

TEST(equal_notices_are_listed_once_and_lost_samples_add_up) {
    for (int twice = 0; twice < 2; twice++) {
        append(
            encode_notice(&encoder, &(struct notice_facts){NOTICE_NOT_RECORDED, 7, 13, "/bin/su"}));
        append(encode_notice(&encoder, &(struct notice_facts){NOTICE_LOST_SAMPLES, .number = 20}));
    }
    append(encode_notice(&encoder, &(struct notice_facts){NOTICE_KINDS, .reason = "new"}));
    open_dump();
    assert_int_equal(dump.notices.count, 3);
    const struct notice *notices = dump.notices.items;
    assert_int_equal(notices[0].pid, 7);
    assert_int_equal(notices[0].number, 13);
    assert_string_equal(notices[0].subject, "/bin/su");
    assert_string_equal(notices[0].reason, "");
    assert_int_equal(notices[1].number, 40);
    assert_int_equal(notices[2].kind, NOTICE_OTHER);
    assert_string_equal(notices[2].reason, "new");
}

#define DUMP_TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void) {
    const struct CMUnitTest tests[] = {
        DUMP_TEST(processes_that_share_a_pid_keep_their_own_rank_and_host),
        DUMP_TEST(missing_frames_are_counted_for_each_run),
        DUMP_TEST(frames_that_were_dropped_are_not_missing),
        DUMP_TEST(skipped_functions_are_listed_and_named_though_never_called),
        DUMP_TEST(equal_notices_are_listed_once_and_lost_samples_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
