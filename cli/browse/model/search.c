#include "cli/browse/model/search.h"

void search_set(struct search *search, const char *text, const struct rows *rows) {
    search_free(search);
    search->text = copy_text(text);
    for (const char *at = text; *at; at++)
        search->minds_case |= *at >= 'A' && *at <= 'Z';
    search->matches_row = allocate_zeroed(rows->list.count, sizeof *search->matches_row);
    for (size_t row = FUNCTION_ROOT + 1; row < rows->list.count; row++)
        search->matches_row[row] = search_matches(search, rows->list.items[row].label);
}

void search_free(struct search *search) {
    free(search->text);
    free(search->matches_row);
    *search = (struct search){0};
}

bool search_matches(const struct search *search, const char *text) {
    return search->text &&
           (search->minds_case ? strstr(text, search->text) : strcasestr(text, search->text));
}
