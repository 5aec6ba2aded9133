#include "cli/record/policy/overhead.h"

enum {
    MANY_CALLS = 2000,           // a function with fewer is never skipped
    SURE_CALLS_PER_SAMPLE = 400, // one sample may hit a function that was called only once
    FIRST_BALANCE_NS = 1000000,
    SAVINGS_NS = 2000000000, // an account holds what this much running earns, at most
    YOUNG_NS = 50000000,     // of CPU time
    IDLE_SHARE = 20,         // a thread that is mostly idle counts as busy for a 20th of the time
};

#define SWEEP_EVERY_NS UINT64_C(300000000000)

// Until they are measured.
#define USUAL_HOOK_NS 12.0
#define USUAL_ENCODING_NS 4.0

// The runtime times its hook in a tight loop. Among a program's code, with its caches and branches,
// and with the ring to empty afterwards, a hook costs about this much more.
#define HOOK_IN_PRACTICE 1.4

// The recorder also reads each frame back, which costs about half as much as encoding it.
#define READ_BACK 1.5

// Skipping aims this far below the budget, or the next excerpt would overdraw the account again.
#define AIM 0.85

void overhead_start(struct overhead *overhead, struct known_functions *known, double percent) {
    *overhead = (struct overhead){.known = known,
                                  .budget = percent / 100,
                                  .encoding_ns = USUAL_ENCODING_NS,
                                  .hook_ns = USUAL_HOOK_NS,
                                  .shared.balance_ns = FIRST_BALANCE_NS};
}

static double call_cost_ns(const struct overhead *overhead) {
    return 2 * (HOOK_IN_PRACTICE * overhead->hook_ns + READ_BACK * overhead->encoding_ns);
}

static void begin_tallies(struct overhead *overhead) {
    ARRAY_EACH(tally, overhead->tallies)
        overhead->tally_of.items[tally->function] = 0;
    overhead->tallies.count = 0;
    while (overhead->tally_of.count < overhead->known->list.count)
        ARRAY_PUSH(overhead->tally_of, 0);
}

static struct function_tally *tally_of(struct overhead *overhead, uint32_t function) {
    uint32_t *place = &overhead->tally_of.items[function];
    if (!*place) {
        ARRAY_PUSH(overhead->tallies, (struct function_tally){.function = function});
        *place = (uint32_t)overhead->tallies.count;
    }
    return &overhead->tallies.items[*place - 1];
}

static void count_calls(struct overhead *overhead, const struct excerpt *excerpt) {
    uint32_t previous = CODE_NONE;
    ARRAY_EACH(event, excerpt->events) {
        if (event->code >= FIRST_ENTRY_CODE) {
            struct function_tally *tally = tally_of(overhead, event->code - FIRST_ENTRY_CODE);
            tally->calls++;
            tally->sure_calls += previous != CODE_RESUME && previous != CODE_CONTINUE;
        }
        previous = event->code;
    }
}

static void leave(struct overhead *overhead, const struct excerpt *excerpt, uint32_t ticks) {
    struct excerpt_event entry = overhead->stack.items[--overhead->stack.count];
    tally_of(overhead, entry.code - FIRST_ENTRY_CODE)->total_ns +=
        ticks_to_ns(ticks > entry.ticks ? ticks - entry.ticks : 0, excerpt->facts.scale);
}

static void time_calls(struct overhead *overhead, const struct excerpt *excerpt) {
    ARRAY_EACH(event, excerpt->events) {
        if (leaves_a_call(event->code) && overhead->stack.count)
            leave(overhead, excerpt, event->ticks);
        else if (event->code >= FIRST_ENTRY_CODE &&
                 !overhead->known->list.items[event->code - FIRST_ENTRY_CODE].is_span)
            ARRAY_PUSH(overhead->stack, *event);
    }
    while (overhead->stack.count)
        leave(overhead, excerpt, ARRAY_LAST(excerpt->events).ticks);
}

static int by_urgency(const void *a, const void *b) {
    return COMPARE(((const struct function_tally *)b)->urgency,
                   ((const struct function_tally *)a)->urgency);
}

// Among functions that are too short to pay for their own hooks, the most called comes first. A
// longer one comes later, by as much as it is longer.
static void rank_tallies(struct overhead *overhead) {
    double tiny_ns = call_cost_ns(overhead) / overhead->budget;
    ARRAY_EACH(tally, overhead->tallies) {
        double mean_ns = (double)tally->total_ns / (double)tally->calls;
        tally->urgency = (double)tally->calls / MAXIMUM(mean_ns, tiny_ns);
    }
    ARRAY_SORT(overhead->tallies, by_urgency);
}

// A function must have been called often before this excerpt too: a single burst, as at a program's
// start, is over by the time that it is seen. One that is not yet proven still counts as saved, so
// that no other is skipped in its place. Returns whether all that had to go did.
static bool skip_until_saved(struct overhead *overhead, double excess_ns) {
    bool is_done = true;
    ARRAY_EACH(tally, overhead->tallies) {
        const struct known_function *function = &overhead->known->list.items[tally->function];
        if (excess_ns <= 0 || function->is_kept || function->skipped)
            continue;
        excess_ns -= (double)tally->calls * call_cost_ns(overhead);
        if (function->calls >= MANY_CALLS / 2 && function->calls + tally->sure_calls >= MANY_CALLS)
            known_functions_skip(overhead->known, tally->function, SKIP_OVERHEAD);
        else
            is_done = false;
    }
    return is_done;
}

// `hook_ns` is what one of the tallied hooks added to `busy_ns`. Samples have no excerpt.
static void settle(struct overhead *overhead, struct overhead_account *account, double busy_ns,
                   double hook_ns, const struct excerpt *excerpt) {
    double all_calls = 0, kept_ns = 0, optional_ns = 0;
    ARRAY_EACH(tally, overhead->tallies) {
        const struct known_function *function = &overhead->known->list.items[tally->function];
        all_calls += (double)tally->calls;
        if (!function->skipped)
            *(function->is_kept ? &kept_ns : &optional_ns) +=
                (double)tally->calls * call_cost_ns(overhead);
    }
    // Where the hooks take most of the time, a small error in their cost would make the rest seem
    // to be nothing. So this errs towards skipping too little, and the next excerpt tells more.
    double allowed_ns = overhead->budget * MAXIMUM(busy_ns - 2 * all_calls * hook_ns, busy_ns / 4);
    // What the user insists on may overspend, and is no reason to skip everything else.
    allowed_ns -= MINIMUM(kept_ns, allowed_ns / 2);

    account->balance_ns = MINIMUM(account->balance_ns + allowed_ns - optional_ns,
                                  MAXIMUM(overhead->budget * SAVINGS_NS, FIRST_BALANCE_NS));
    if (account->balance_ns < 0 && optional_ns > allowed_ns) {
        if (excerpt)
            time_calls(overhead, excerpt);
        rank_tallies(overhead);
        bool is_done = skip_until_saved(overhead, optional_ns - AIM * allowed_ns);
        account->balance_ns = is_done ? FIRST_BALANCE_NS / 2 : 0;
    }
    ARRAY_EACH(tally, overhead->tallies)
        overhead->known->list.items[tally->function].calls += tally->sure_calls;
}

// The share of the time that the thread ran, lately if that is known.
static double busy_share(const struct overhead_account *account, const struct frame_facts *facts) {
    bool is_later = facts->wall_ns > account->wall_ns && facts->cpu_ns >= account->cpu_ns;
    uint64_t cpu_ns = facts->cpu_ns - (is_later ? account->cpu_ns : 0);
    uint64_t wall_ns = facts->wall_ns - (is_later ? account->wall_ns : 0);
    double share = wall_ns ? (double)cpu_ns / (double)wall_ns : 1;
    return MINIMUM(MAXIMUM(share, 1.0 / IDLE_SHARE), 1.0);
}

static struct overhead_account *account_of(struct overhead *overhead,
                                           const struct excerpt *excerpt) {
    if (excerpt->facts.start_ns >= overhead->next_sweep_ns) {
        overhead->next_sweep_ns = excerpt->facts.start_ns + SWEEP_EVERY_NS;
        thread_table_sweep(&overhead->accounts, free);
    }
    if (excerpt->facts.cpu_ns < YOUNG_NS)
        return &overhead->shared;
    struct overhead_account *account = thread_table_get(&overhead->accounts, excerpt->process_key,
                                                        excerpt->facts.thread_key, sizeof *account);
    if (!account->is_open)
        *account = (struct overhead_account){overhead->shared.balance_ns, .is_open = true};
    return account;
}

void overhead_take_excerpt(struct overhead *overhead, const struct excerpt *excerpt) {
    const struct frame_facts *facts = &excerpt->facts;
    if (!excerpt->events.count)
        return;
    if (facts->hook_cost)
        overhead->hook_ns = (double)facts->hook_cost / (1 << COST_SHIFT);
    begin_tallies(overhead);
    count_calls(overhead, excerpt);
    uint64_t wall_ns = ticks_to_ns(ARRAY_LAST(excerpt->events).ticks, facts->scale);
    struct overhead_account *account = account_of(overhead, excerpt);
    double busy_ns = (double)MAXIMUM(wall_ns, facts->tick_ns) * busy_share(account, facts);
    if (account->is_open) {
        account->cpu_ns = facts->cpu_ns;
        account->wall_ns = facts->wall_ns;
    }
    settle(overhead, account, busy_ns, HOOK_IN_PRACTICE * overhead->hook_ns, excerpt);
}

void overhead_take_samples(struct overhead *overhead, const uint32_t *functions, size_t count,
                           uint64_t weight, uint64_t busy_ns) {
    begin_tallies(overhead);
    for (size_t i = 0; i < count; i++) {
        struct function_tally *tally = tally_of(overhead, functions[i]);
        tally->calls += weight;
        tally->sure_calls += SURE_CALLS_PER_SAMPLE;
    }
    // A paused hook reads no clock.
    settle(overhead, &overhead->shared, (double)busy_ns, overhead->hook_ns / 4, NULL);
}

void overhead_free(struct overhead *overhead) {
    thread_table_free(&overhead->accounts, free);
    free(overhead->tallies.items);
    free(overhead->tally_of.items);
    free(overhead->stack.items);
}
