// Appends that stop at the end of a page, with other writers' frames after them.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "libraw/os/files.h"
#include "libraw/store/frame_write.h"
#include "tests/unit/unit.h"

enum { MAX_CONTENT_BYTES = 1 << 20, PREFIX_BYTES = sizeof(struct record_prefix) };

static struct compressor compressor;
static char path[32];

// Holds `size` bytes that do not compress.
static struct piece make_frame(size_t size) {
    static uint8_t noise[MAX_CONTENT_BYTES];
    for (size_t i = 0; i < size; i++)
        noise[i] = (uint8_t)(random() >> 8);
    return compress_record(&compressor, RECORD_NAMES, (struct piece){noise, size},
                           (struct piece){0});
}

static int make_file(void) {
    int fd = memfd_create("dump", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    assert_int_equal(fcntl(fd, F_SETFL, O_APPEND), 0);
    return fd;
}

static void append(int fd, size_t padding, struct piece bytes) {
    assert_int_equal(append_frames(fd, padding, bytes), padding + bytes.size);
}

// Appends the first `kept` bytes of a large frame, so that they end with a page.
static void tear(int fd, size_t kept) {
    size_t padding = FILE_PAGE_BYTES - (file_size(fd) + kept) % FILE_PAGE_BYTES;
    if (padding < sizeof(struct padding_header))
        padding += FILE_PAGE_BYTES;
    append(fd, padding, (struct piece){make_frame(300000).bytes, kept});
}

// zstd is the judge, and fails on anything but whole frames.
static size_t inflated_size(const void *bytes, size_t size) {
    static uint8_t content[4 * MAX_CONTENT_BYTES];
    size_t result = ZSTD_decompress(content, sizeof content, bytes, size);
    assert_false(ZSTD_isError(result));
    return result;
}

static size_t inflated_size_of_file(int fd) {
    static uint8_t bytes[4 * MAX_CONTENT_BYTES];
    return inflated_size(bytes, (size_t)pread(fd, bytes, sizeof bytes, 0));
}

static bool add_up(void *total, struct piece frames) {
    *(size_t *)total += inflated_size(frames.bytes, frames.size);
    return true;
}

static void check_tear(size_t kept, size_t next_size) {
    int fd = make_file();
    size_t expected = 9000 + PREFIX_BYTES, copied = 0;
    append(fd, 0, make_frame(9000));
    tear(fd, kept);
    for (int i = 0; next_size && i < 2; i++) {
        append(fd, 0, make_frame(next_size));
        expected += next_size + PREFIX_BYTES;
    }
    assert_true(frames_copy(fd, 0, file_size(fd), add_up, &copied));
    assert_int_equal(copied, expected);
    // The first starts inside a frame, and the second must find nothing to do.
    mend_tears(fd, path, FILE_PAGE_BYTES);
    assert_int_equal(inflated_size_of_file(fd), expected);
    mend_tears(fd, path, 0);
    assert_int_equal(inflated_size_of_file(fd), expected);
    close(fd);
}

static void test_a_tear_of_any_length_becomes_padding(void **state) {
    (void)state;
    const size_t next_sizes[] = {0, 50, 700000}, long_tears[] = {4096, 131072 + 13, 299000};
    for (size_t next = 0; next < 3; next++) {
        for (size_t kept = 1; kept < 20; kept++)
            check_tear(kept, next_sizes[next]);
        for (size_t i = 0; i < 3; i++)
            check_tear(long_tears[i], next_sizes[next]);
    }
}

static void test_tears_that_follow_one_another(void **state) {
    (void)state;
    int fd = make_file();
    tear(fd, 100);
    append(fd, 0, (struct piece){make_frame(300000).bytes, FILE_PAGE_BYTES});
    append(fd, 0, make_frame(50));
    tear(fd, 5000);
    mend_tears(fd, path, 0);
    assert_int_equal(inflated_size_of_file(fd), 50 + PREFIX_BYTES);
    close(fd);
}

static void test_a_short_write_is_mended_only_where_it_lies(void **state) {
    (void)state;
    int fd = make_file(), other = open(path, O_WRONLY | O_APPEND);
    static uint8_t torn[2000];
    struct piece frame = {memcpy(torn, make_frame(5000).bytes, sizeof torn), sizeof torn};
    append(fd, 0, (struct piece){torn, 1000});
    append(other, 0, make_frame(3000));
    assert_true(mend_own_tear(fd, path, frame, 1000));
    // As after a fork, where another process moves the position.
    append(fd, 0, make_frame(4000));
    assert_false(mend_own_tear(fd, path, frame, 1000));
    assert_int_equal(inflated_size_of_file(fd), 7000 + 2 * PREFIX_BYTES);
    close(fd);
    close(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_tear_of_any_length_becomes_padding),
        cmocka_unit_test(test_tears_that_follow_one_another),
        cmocka_unit_test(test_a_short_write_is_mended_only_where_it_lies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
