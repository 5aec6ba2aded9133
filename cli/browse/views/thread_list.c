#include "cli/browse/views/thread_list.h"

#include "cli/browse/views/sheet.h"
#include "libfmt/query/sampled.h"
#include "libfmt/query/titles.h"

enum { FIGURE_TOTAL, FIGURES };

struct listed_thread {
    char *title;
    uint64_t total_ns;
    bool has_total, is_marked;
};

struct thread_list {
    struct view view;
    struct sheet sheet;
    ARRAY(struct listed_thread) threads; // in the dump's order
    bool has_new_marks;
};

static void describe(const void *context, uint32_t item, struct grid_line *line) {
    const struct listed_thread *thread =
        &((const struct thread_list *)context)->threads.items[item];
    line->figures[FIGURE_TOTAL] = format_duration(thread->total_ns);
    line->bullet = thread->is_marked ? "[x] " : "[ ] ";
    line->name = copy_text(thread->title);
}

static int compare(const void *context, size_t column, uint32_t a, uint32_t b) {
    const struct listed_thread *threads = ((const struct thread_list *)context)->threads.items;
    return column == FIGURE_TOTAL ? COMPARE(threads[b].total_ns, threads[a].total_ns)
                                  : strcmp(threads[a].title, threads[b].title);
}

static bool matches(const void *context, uint32_t item, const struct search *search) {
    return search_matches(search, ((const struct thread_list *)context)->threads.items[item].title);
}

static bool read_total(const struct scope *scope, uint32_t index, struct listed_thread *thread) {
    const struct origin *origin = scope->origin;
    struct selection one = selection_of_threads(&scope->selection, &index, 1);
    struct profile profile;
    thread->has_total = profile_build(&profile, origin->trace, &one,
                                      (struct profile_options){.rows = origin->rows}, origin->log);
    thread->total_ns = profile.total_ns;
    profile_free(&profile);
    return thread->has_total;
}

static bool find_totals(struct thread_list *list, const struct scope *scope) {
    // Samples add to a thread's time and take from it, which its share does not tell.
    if (!dump_has_cpu(&scope->origin->trace->dump)) {
        ARRAY_EACH(share, scope->profile.threads) {
            list->threads.items[share->thread].total_ns = share->work_ns;
            list->threads.items[share->thread].has_total = true;
        }
    }
    for (uint32_t i = 0; i < list->threads.count; i++)
        if (!list->threads.items[i].has_total && !read_total(scope, i, &list->threads.items[i]))
            return false;
    return true;
}

static void free_list(struct view *view) {
    struct thread_list *list = (struct thread_list *)view;
    ARRAY_EACH(thread, list->threads)
        free(thread->title);
    free(list->threads.items);
    sheet_free(&list->sheet);
    free(list);
}

struct view *thread_list_open(const struct focus *focus, const struct scope *widest) {
    static const struct sheet_items items = {describe, compare, matches};
    static const struct grid_column columns[] = {{"total"}, {"thread", .ascends = true}};
    const struct trace *trace = widest->origin->trace;
    struct thread_list *list = allocate_zeroed(1, sizeof *list);
    list->view = (struct view){&thread_list_kind, focus, FUNCTION_ROOT};
    ARRAY_RESERVE(list->threads, trace->dump.threads.count);
    for (uint32_t i = 0; i < trace->dump.threads.count; i++)
        ARRAY_PUSH(list->threads, (struct listed_thread){.title = thread_title(trace, i)});
    ARRAY_EACH(thread, focus->scope->choice.threads)
        list->threads.items[*thread].is_marked = true;
    if (!find_totals(list, widest)) {
        free_list(&list->view);
        return NULL;
    }
    sheet_init(&list->sheet, &items, list, list->threads.count,
               (struct grid){columns, FIGURES, FIGURE_TOTAL});
    return &list->view;
}

index_array thread_list_chosen(const struct view *view) {
    const struct thread_list *list = (const struct thread_list *)view;
    index_array chosen = {0};
    for (uint32_t i = 0; list->has_new_marks && i < list->threads.count; i++)
        if (list->threads.items[i].is_marked)
            ARRAY_PUSH(chosen, i);
    if (!chosen.count && list->threads.count)
        ARRAY_PUSH(chosen, sheet_selected(&list->sheet));
    return chosen;
}

static const char *draw(struct view *view, struct canvas *canvas, struct area area,
                        const struct search *search) {
    struct thread_list *list = (struct thread_list *)view;
    sheet_draw(&list->sheet, canvas, area, search, true);
    ARRAY_EACH(thread, list->threads)
        if (thread->is_marked && list->has_new_marks)
            return "Enter shows the marked threads.";
    return "Enter shows only the thread under the cursor.";
}

static void act(struct view *view, enum action action) {
    struct thread_list *list = (struct thread_list *)view;
    if (action == ACTION_TOGGLE && list->threads.count) {
        list->threads.items[sheet_selected(&list->sheet)].is_marked ^= true;
        list->has_new_marks = true;
    } else if (action == ACTION_OPEN_ALL || action == ACTION_CLOSE_ALL) {
        ARRAY_EACH(thread, list->threads)
            thread->is_marked = action == ACTION_OPEN_ALL;
        list->has_new_marks = true;
    }
    sheet_act(&list->sheet, action);
}

static bool find(struct view *view, const struct search *search, bool goes_back) {
    return sheet_find(&((struct thread_list *)view)->sheet, search, goes_back);
}

const struct view_kind thread_list_kind = {
    .title = "Threads",
    .hints = "Space mark  + all  - none  Enter show  Esc back  / search",
    .draw = draw,
    .act = act,
    .find = find,
    .free = free_list,
};
