// Builds the call tree of one portion of a selection, from its batches. Builders of consecutive
// portions merge into just what one builder makes of the whole.
#pragma once

#include "libfmt/profile/profile.h"
#include "libfmt/profile/sample_shares.h"
#include "libfmt/profile/suspended.h"
#include "libfmt/query/portions.h"

struct open_call {
    uint32_t node;
    uint64_t start_ns; // on the work clock
    uint64_t from_ns;  // true time; kept only for outermost calls and for details
};

// An open call that is not new, and what was seen of it before.
struct resumed_call {
    size_t level; // in the stack
    struct partial_call earlier;
};

// Must not move.
struct profile_builder {
    const struct dump *dump;
    const uint32_t *row_of;
    struct portion_ends ends;
    struct call_tree tree;
    struct lengths lengths;
    struct suspended_calls suspended;
    struct sample_sums samples;
    thread_share_array threads;
    bool is_full; // the tree has reached MAX_TREE_NODES

    ARRAY(struct open_call) stack; // the root, then the open calls
    ARRAY(struct resumed_call) resumed;
};

void builder_init(struct profile_builder *builder, const struct dump *dump,
                  struct profile_options options, struct portion_ends ends);

// A batch_sink. It stops when the tree is full.
bool builder_take(void *context, const struct batch *batch);

// `from` is of the portion that follows all those in `into`, and is of no use afterwards.
void builder_merge(struct profile_builder *into, struct profile_builder *from);

void builder_free(struct profile_builder *builder);
