// The hash tables, the heap and the histogram, each against a plain array.
#include "libfmt/profile/histogram.h"
#include "libraw/base/heap.h"
#include "libraw/base/index_map.h"
#include "tests/unit/unit.h"

TEST(index_map_follows_additions_and_removals) {
    enum { SMALL = 8, LARGE = 64 };
    uint32_t model[SMALL][LARGE];
    memset(model, 0xff, sizeof model);
    struct index_map map = {0};
    uint64_t seed = 1;
    for (uint32_t turn = 0; turn < 200000; turn++) {
        uint32_t small = random_below(&seed, SMALL), column = random_below(&seed, LARGE);
        uint64_t large = (uint64_t)column << 40;
        uint32_t *index = &model[small][column];
        assert_int_equal(index_map_get(&map, small, large), *index);
        if (random_below(&seed, 2)) {
            index_map_remove(&map, small, large);
            *index = NO_INDEX;
        } else {
            *index = *index == NO_INDEX ? turn : *index;
            assert_int_equal(index_map_add(&map, small, large, turn), *index);
        }
    }
    index_map_free(&map);
}

TEST(intern_table_numbers_strings_in_order_and_never_moves_them) {
    struct intern_table table = {0};
    const char *empty = intern_text(&table, "");
    assert_int_equal(intern_add(&table, "a\0b", 3), 1);
    assert_int_equal(intern_add(&table, "a\0c", 3), 2);
    assert_int_equal(intern_find(&table, "a", 1), NO_INDEX);
    for (uint32_t i = 0; i < 2000; i++) {
        AUTO_FREE char *text = format_text("name %u", i % 1000);
        assert_int_equal(intern_text_index(&table, text), 3 + i % 1000);
    }
    assert_ptr_equal(intern_text(&table, ""), empty);
    intern_table_free(&table);
}

TEST(intern_table_tells_apart_strings_of_one_hash) {
    // A hash starts as the size, and the first word is added by exclusive or.
    const uint8_t shorter[] = {1 ^ 7}, longer[] = {2 ^ 7, 0};
    assert_int_equal(hash_of(shorter, 1), hash_of(longer, 2));
    struct intern_table table = {0};
    assert_int_equal(intern_add(&table, shorter, 1), 0);
    assert_int_equal(intern_add(&table, longer, 2), 1);
    assert_int_equal(intern_find(&table, shorter, 1), 0);
    assert_int_equal(intern_find(&table, longer, 2), 1);
    intern_table_free(&table);
}

static int by_key_and_index(const void *first, const void *second) {
    const struct heap_item *a = first, *b = second;
    return COMPARE(a->key, b->key) ?: COMPARE(a->index, b->index);
}

TEST(heap_gives_the_least_key_and_then_the_least_index) {
    struct heap_item items[1000];
    min_heap heap = {0};
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        items[i].key = random_below(&seed, 50);
        items[i].index = random_below(&seed, 1000);
        heap_push(&heap, items[i].key, items[i].index);
    }
    qsort(items, COUNT_OF(items), sizeof *items, by_key_and_index);
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        struct heap_item least = heap_pop(&heap);
        assert_int_equal(by_key_and_index(&least, &items[i]), 0);
    }
    assert_int_equal(heap.count, 0);
    free(heap.items);
}

TEST(histogram_is_within_a_thirty_second_at_every_scale) {
    for (int shift = 0; shift <= 57; shift++) {
        struct histogram histogram = {0};
        assert_int_equal(histogram_percentile(&histogram, 50), 0);
        for (uint64_t i = 100; i; i--)
            histogram_add(&histogram, i << shift);
        for (unsigned percent = 1; percent <= 100; percent++) {
            uint64_t exact = (uint64_t)percent << shift;
            assert_in_range(histogram_percentile(&histogram, percent), exact - exact / 32,
                            exact + exact / 32);
        }
        histogram_free(&histogram);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(index_map_follows_additions_and_removals),
        cmocka_unit_test(intern_table_numbers_strings_in_order_and_never_moves_them),
        cmocka_unit_test(intern_table_tells_apart_strings_of_one_hash),
        cmocka_unit_test(heap_gives_the_least_key_and_then_the_least_index),
        cmocka_unit_test(histogram_is_within_a_thirty_second_at_every_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
