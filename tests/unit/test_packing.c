// The cursors that write and read the format, and the search for repeats.
#include "libraw/base/memory.h"
#include "libraw/format/packer.h"
#include "libraw/format/repeats.h"
#include "libraw/reader/unpacker.h"
#include "tests/unit/unit.h"

#define OVER(literal) unpacker_over((const uint8_t *)(literal), sizeof(literal) - 1)

TEST(varints_are_leb128) {
    uint8_t buffer[16];
    struct packer packer = packer_over(buffer, sizeof buffer);
    pack_varint(&packer, 127);
    pack_varint(&packer, 624485);
    assert_int_equal(packer_size(&packer), 4);
    assert_memory_equal(buffer, "\x7f\xe5\x8e\x26", 4);
}

TEST(varints_of_every_length_come_back) {
    for (int bits = 1; bits <= 64; bits++) {
        uint8_t buffer[MAX_VARINT_BYTES];
        struct packer packer = packer_over(buffer, sizeof buffer);
        pack_varint(&packer, UINT64_MAX >> (64 - bits));
        assert_int_equal(packer_size(&packer), (bits + 6) / 7);
        struct unpacker whole = unpacker_over(buffer, packer_size(&packer));
        assert_int_equal(unpack_varint(&whole), UINT64_MAX >> (64 - bits));
        assert_false(whole.failed);
        struct unpacker cut = unpacker_over(buffer, packer_size(&packer) - 1);
        assert_int_equal(unpack_varint(&cut), 0);
        assert_true(cut.failed);
    }
}

TEST(packer_stays_inside_its_buffer) {
    char buffer[] = "....!";
    struct packer packer = packer_over(buffer, 4);
    pack_decimal(&packer, 120);
    assert_string_equal(packer_text(&packer), "120");
    packer = packer_over(buffer, 4);
    pack_text(&packer, "four");
    assert_string_equal(packer_text(&packer), "");
    assert_true(packer.overflowed);
    assert_int_equal(buffer[4], '!');
}

TEST(strings_are_cut_between_characters) {
    const char *expected[] = {"", "a", "a", "aé", "aé", "aé", "aé", "aé😀", "aé😀"};
    for (size_t limit = 0; limit < COUNT_OF(expected); limit++) {
        char cut[16];
        copy_string(cut, limit + 1, "aé😀");
        assert_string_equal(cut, expected[limit]);
    }
}

TEST(unpacker_refuses_what_is_too_long_or_too_large) {
    struct unpacker cursors[] = {OVER("abc\0"), OVER("abc"), OVER("abc"), OVER("\x05\x01"),
                                 OVER("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01")};
    assert_string_equal(unpack_string(&cursors[0], 2), "");
    assert_string_equal(unpack_string(&cursors[1], 9), "");
    assert_true(unpack_bytes(&cursors[2], SIZE_MAX).failed);
    assert_int_equal(unpack_at_most(&cursors[3], 4), 0);
    assert_int_equal(unpack_varint(&cursors[4]), 0);
    for (size_t i = 0; i < COUNT_OF(cursors); i++) {
        assert_true(cursors[i].failed);
        assert_int_equal(unpacker_left(&cursors[i]), 0);
    }
    struct unpacker fitting = OVER("abc\0\x05");
    assert_string_equal(unpack_string(&fitting, 3), "abc");
    assert_int_equal(unpack_at_most(&fitting, 5), 5);
}

// Checks that each repeat is one, and returns how many codes they cover.
static size_t repeated_codes(const uint16_t *codes, size_t count) {
    static struct repeats repeats; // what one column leaves must not harm the next
    const uint8_t *bytes = (const uint8_t *)codes;
    size_t at = 0, covered = 0, found = repeats_find(&repeats, codes, count);
    for (const ZSTD_Sequence *repeat = repeats.found; repeat < repeats.found + found; repeat++) {
        at += repeat->litLength;
        assert_in_range(repeat->offset, 1, at);
        assert_in_range(at + repeat->matchLength, at + 3, count * sizeof *codes);
        assert_memory_equal(bytes + at, bytes + at - repeat->offset, repeat->matchLength);
        at += repeat->matchLength;
        covered += repeat->matchLength;
    }
    return covered / sizeof *codes;
}

TEST(repeats_are_true_and_cover_a_loop) {
    static uint16_t codes[MAX_FRAME_EVENTS];
    uint64_t seed = 3;
    for (uint32_t round = 0; round < 100; round++) {
        size_t count = round % 2 ? round : MAX_FRAME_EVENTS, period = 1 + random_below(&seed, 300);
        for (size_t i = 0; i < count; i++)
            codes[i] = (uint16_t)random_below(&seed, 2 + round);
        repeated_codes(codes, count);
        for (size_t i = period; i < count; i++)
            codes[i] = codes[i - period];
        assert_true(repeated_codes(codes, count) + 2 * period + 32 >= count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varints_are_leb128),
        cmocka_unit_test(varints_of_every_length_come_back),
        cmocka_unit_test(packer_stays_inside_its_buffer),
        cmocka_unit_test(strings_are_cut_between_characters),
        cmocka_unit_test(unpacker_refuses_what_is_too_long_or_too_large),
        cmocka_unit_test(repeats_are_true_and_cover_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
