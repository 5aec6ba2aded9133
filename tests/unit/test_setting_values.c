// What users write in options and variables: sizes, durations, signals and the name of a dump.
#include <signal.h>
#include <unistd.h>

#include "libraw/base/memory.h"
#include "libraw/config/dump_path.h"
#include "libraw/config/quantities.h"
#include "libraw/config/quote.h"
#include "libraw/config/settings.h"
#include "tests/unit/unit.h"

#define REFUSED UINT64_MAX

static uint64_t parsed(bool (*parse)(const char *, uint64_t *), const char *text) {
    uint64_t value;
    return parse(text, &value) ? value : REFUSED;
}

TEST(sizes) {
    assert_int_equal(parsed(parse_size, "123"), 123);
    assert_int_equal(parsed(parse_size, "2G"), UINT64_C(2147483648));
    assert_int_equal(parsed(parse_size, " 1.5 MiB\r\n"), 1572864);
    assert_int_equal(parsed(parse_size, "800kb"), 800000);
    assert_int_equal(parsed(parse_size, ".5k"), 512);
    const char *wrong[] = {"", "k", "-1", "1x", "1.2.3", "1 2", "9999999T", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(parsed(parse_size, wrong[i]), REFUSED);
}

TEST(durations) {
    assert_int_equal(parsed(parse_duration, "0"), 0);
    assert_int_equal(parsed(parse_duration, "1.5 ms"), 1500000);
    assert_int_equal(parsed(parse_duration, "10µs"), 10000);
    assert_int_equal(parsed(parse_duration, "1.234567890s"), 1234567890);
    assert_int_equal(parsed(parse_duration, "2min"), UINT64_C(120000000000));
    const char *wrong[] = {"", "5", "ms", "-1s", "1ms!", "9999999999h"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(parsed(parse_duration, wrong[i]), REFUSED);
}

TEST(signals) {
    assert_int_equal(parse_toggle_signal("USR2"), SIGUSR2);
    assert_int_equal(parse_toggle_signal("sigusr1"), SIGUSR1);
    assert_int_equal(parse_toggle_signal("1"), SIGHUP);
    assert_int_equal(parse_toggle_signal("RTMIN+1"), SIGRTMIN + 1);
    const char *wrong[] = {"", "KILL", "9", "SEGV", "RTMIN+99", "USR"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(parse_toggle_signal(wrong[i]), 0);
}

static void assert_keeps(const char *text, uint64_t bytes, uint64_t ns) {
    struct settings settings = {.keep_last = {1, 1}};
    assert_true(setting_specs[SETTING_KEEP_LAST].parse(text, &settings));
    assert_int_equal(settings.keep_last.bytes, bytes);
    assert_int_equal(settings.keep_last.ns, ns);
}

TEST(what_is_kept) {
    assert_keeps("5M", 5 << 20, 0);
    assert_keeps("5 mb", 5000000, 0);
    assert_keeps("5ms", 256 << 20, 5000000);
    assert_keeps("1G, 2min", 1 << 30, UINT64_C(120000000000));
    assert_keeps("0", 0, 0);
}

TEST(commands_are_quoted_for_a_shell) {
    static const char words[] = "ls\0a b\0\0it's";
    char command[64] = "", cut[5] = "";
    quote_command(command, sizeof command, words, sizeof words);
    assert_string_equal(command, "ls 'a b' '' 'it'\\''s'");
    quote_command(cut, sizeof cut, "abcdefgh", 9);
    assert_string_equal(cut, "abcd");
}

static const char *expanded(const char *pattern, const char *rank) {
    static struct path path;
    return dump_path_expand(&path, pattern, "/here", 42, rank) ? "refused" : path.text;
}

TEST(dump_names) {
    char host[MAX_HOST_BYTES];
    gethostname(host, sizeof host);
    AUTO_FREE char *with_host = format_text("/here/%s.out", host);
    setenv("FOLDER", "/else", 1);
    assert_string_equal(expanded("%h.out", NULL), with_host);
    assert_string_equal(expanded("a.%p.100%%", NULL), "/here/a.42.100%");
    assert_string_equal(expanded("%q{FOLDER}/a", NULL), "/else/a");
}

TEST(a_rank_is_added_unless_the_name_tells_processes_apart) {
    setenv("PMI_RANK", "7", 1);
    assert_string_equal(expanded("a", "7"), "/here/a.rank7");
    assert_string_equal(expanded("a%p", "7"), "/here/a42");
    assert_string_equal(expanded("a%q{PMI_RANK}", "7"), "/here/a7");
}

TEST(wrong_dump_names) {
    AUTO_FREE char *too_long = format_text("%*s", MAX_PATH_BYTES, "a");
    unsetenv("UNSET");
    const char *wrong[] = {"", "a%", "%x", "%q", "%q{", "%q{UNSET}", too_long};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_string_equal(expanded(wrong[i], NULL), "refused");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes),
        cmocka_unit_test(durations),
        cmocka_unit_test(signals),
        cmocka_unit_test(what_is_kept),
        cmocka_unit_test(commands_are_quoted_for_a_shell),
        cmocka_unit_test(dump_names),
        cmocka_unit_test(a_rank_is_added_unless_the_name_tells_processes_apart),
        cmocka_unit_test(wrong_dump_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
