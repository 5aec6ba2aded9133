#include "libfmt/text/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "libraw/base/memory.h"

enum { MAX_COMPARED = 200 };

static bool is_same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// The fewest edits that turn `wanted` into some part of `text`. Case and wildcards do not count,
// and two swapped letters count once.
static size_t distance_within(const char *wanted, const char *text, size_t *letters) {
    size_t length = strnlen(text, MAX_COMPARED), rows[3][MAX_COMPARED + 1] = {0}, *costs = rows[0];
    char previous = 0;
    for (*letters = 0; *wanted && *letters < MAX_COMPARED; wanted++) {
        if (*wanted == '*')
            continue;
        const size_t *above = costs, *two_above = rows[(*letters + 2) % 3];
        costs = rows[++*letters % 3];
        costs[0] = *letters;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = above[i - 1] + !is_same(*wanted, text[i - 1]);
            costs[i] = MINIMUM(changed, MINIMUM(above[i], costs[i - 1]) + 1);
            if (i > 1 && is_same(*wanted, text[i - 2]) && is_same(previous, text[i - 1]))
                costs[i] = MINIMUM(costs[i], two_above[i - 2] + 1);
        }
        previous = *wanted;
    }
    size_t least = *letters;
    for (size_t i = 1; i <= length; i++)
        least = MINIMUM(least, costs[i]);
    return least;
}

void suggestions_consider(struct suggestions *suggestions, const char *candidate) {
    size_t letters, edits = distance_within(suggestions->wanted, candidate, &letters);
    if (!letters || 3 * edits > letters + 1 || edits == letters)
        return;
    size_t length = strlen(candidate);
    size_t distance =
        edits * MAX_COMPARED + (length > letters ? length - letters : letters - length);
    for (size_t i = 0; i < MAX_SUGGESTIONS && candidate; i++) {
        const char *held = suggestions->nearest[i];
        size_t held_distance = suggestions->distances[i];
        if (held && strcmp(held, candidate) == 0)
            return;
        if (!held || distance < held_distance) {
            suggestions->nearest[i] = candidate;
            suggestions->distances[i] = distance;
            candidate = held;
            distance = held_distance;
        }
    }
}

char *suggestions_text(const struct suggestions *suggestions) {
    const char *const *nearest = suggestions->nearest;
    if (nearest[2])
        return format_text("; did you mean %s, %s or %s?", nearest[0], nearest[1], nearest[2]);
    if (nearest[1])
        return format_text("; did you mean %s or %s?", nearest[0], nearest[1]);
    return nearest[0] ? format_text("; did you mean %s?", nearest[0]) : copy_text("");
}
