// Allocation that does not return NULL, and growable arrays. Not for the runtime.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// Each argument is evaluated once. The number keeps the names of nested uses apart.
#define MINIMUM(a, b) PICK(a, <, b, __COUNTER__)
#define MAXIMUM(a, b) PICK(a, >, b, __COUNTER__)
#define PICK(a, wins, b, number) PICK_NUMBERED(a, wins, b, number)
#define PICK_NUMBERED(a, wins, b, number)                                   \
    ({                                                                      \
        __typeof__((a) + (b)) first##number = (a), second##number = (b);    \
        first##number wins second##number ? first##number : second##number; \
    })

// Called when memory runs out; must not return. It aborts, until a program sets its own.
extern void (*on_out_of_memory)(void);

__attribute__((returns_nonnull)) void *checked(void *allocation);
__attribute__((returns_nonnull, malloc)) void *allocate_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *old, size_t count, size_t size);
__attribute__((returns_nonnull, malloc)) char *copy_text(const char *text);
__attribute__((returns_nonnull, malloc, format(printf, 1, 2))) char *format_text(const char *format,
                                                                                 ...);
__attribute__((returns_nonnull, malloc, format(printf, 1, 0))) char *
format_text_v(const char *format, va_list arguments);

void free_pointee(void *pointer);
#define AUTO_FREE __attribute__((cleanup(free_pointee)))

// Starts zeroed; free `items` when done. Growing may move the items: keep indices, not pointers.
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

typedef ARRAY(uint8_t) byte_array;
typedef ARRAY(uint32_t) index_array;
typedef ARRAY(const char *) text_array;

__attribute__((returns_nonnull)) void *array_grow(void *items, size_t *capacity, size_t wanted,
                                                  size_t size);

#define ARRAY_RESERVE(array, wanted)                                                   \
    ((wanted) > (array).capacity || !(array).items                                     \
         ? (void)((array).items = array_grow((array).items, &(array).capacity, wanted, \
                                             sizeof(__typeof__(*(array).items))))      \
         : (void)0)

// The value must not read the array's count.
#define ARRAY_PUSH(array, ...) \
    (ARRAY_RESERVE(array, (array).count + 1), (void)((array).items[(array).count++] = __VA_ARGS__))

#define ARRAY_LAST(array) ((array).items[(array).count - 1])

// With __auto_type, gcc 8 would make the item const if the array is.
#define ARRAY_EACH(item, array)                            \
    for (__typeof__(*(array).items) *item = (array).items; \
         item && item < (array).items + (array).count; item++)

#define ARRAY_SORT(array, compare) \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

static inline void bytes_append(byte_array *bytes, const void *more, size_t size) {
    ARRAY_RESERVE(*bytes, bytes->count + size + 1);
    if (size)
        memcpy(bytes->items + bytes->count, more, size);
    bytes->count += size;
}

// For comparison functions: negative, zero or positive.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
