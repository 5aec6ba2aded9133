// Text and numbers on their way out.
#include <locale.h>

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "tests/unit/unit.h"

static void expect(char *made, const char *expected) {
    assert_string_equal(made, expected);
    free(made);
}

TEST(clean_text_has_no_controls_and_is_utf8) {
    expect(text_clean("größe 名前 😀"), "größe 名前 😀");
    expect(text_clean("\033[2J\n\177"), "\\x1b[2J\\x0a\\x7f");
    expect(text_clean("\xc2\x9b"), "\\xc2\\x9b");                     // CSI
    expect(text_clean("\xe2\x80\xa8"), "\\xe2\\x80\\xa8");            // a line separator
    expect(text_clean("\xed\xa0\x80"), "\\xed\\xa0\\x80");            // a surrogate
    expect(text_clean("\xc0\x80z\xe2\x82"), "\\xc0\\x80z\\xe2\\x82"); // overlong, and cut
}

TEST(json_strings) {
    expect(text_json("a\"\\\n\xffé"), "\"a\\\"\\\\\\u000a\ufffdé\"");
    expect(text_json(NULL), "null");
}

static char *fitted(size_t (*put)(FILE *, const char *, size_t), const char *text, size_t width) {
    char *written;
    size_t size;
    FILE *out = checked(open_memstream(&written, &size));
    size_t used = put(out, text, width);
    fclose(out);
    assert_int_equal(used, text_width(written));
    return written;
}

TEST(text_is_cut_by_columns) {
    assert_int_equal(text_width("a名e\u0301"), 4);
    expect(fitted(text_put_end, "app::run", 8), "app::run");
    expect(fitted(text_put_end, "app::run", 6), "…::run");
    expect(fitted(text_put_end, "名前名前", 6), "…名前");
    expect(fitted(text_put_start, "app::run", 8), "app::run");
    expect(fitted(text_put_start, "名前名前", 4), "名…");
}

TEST(durations_have_three_digits) {
    assert_string_equal(format_duration(999).text, "999ns");
    assert_string_equal(format_duration(1000).text, "1.00us");
    assert_string_equal(format_duration(9996).text, "10.0us");
    assert_string_equal(format_duration(99960).text, "100us");
    assert_string_equal(format_duration(999600).text, "1.00ms");
    assert_string_equal(format_duration(1500000000).text, "1.50s");
    assert_string_equal(format_moment(1000000007).text, "1.000000007s");
}

TEST(other_numbers) {
    assert_string_equal(format_size(12345678).text, "12.3 MB");
    assert_string_equal(format_percent(1, 3).text, "33.3%");
    assert_string_equal(format_percent(3, 3).text, "100%");
    assert_string_equal(format_percent(0, 0).text, "0.0%");
    assert_string_equal(format_count(1, "call").text, "1 call");
    assert_string_equal(format_count(2, "process").text, "2 processes");
    assert_string_equal(format_real(0.1).text, "0.1");
    assert_string_equal(format_real(0.1 + 0.2).text, "0.30000000000000004");
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clean_text_has_no_controls_and_is_utf8),
        cmocka_unit_test(json_strings),
        cmocka_unit_test(text_is_cut_by_columns),
        cmocka_unit_test(durations_have_three_digits),
        cmocka_unit_test(other_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
