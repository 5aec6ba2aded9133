// The part of a call tree that is worth showing, top-down or bottom-up.
//
// It grows heaviest branch first, so only what is shown is ever worked out: the whole bottom-up
// tree can be the square of the call tree's size.
#pragma once

#include "libfmt/profile/profile.h"

struct outline_options {
    bool callers;
    size_t max_depth;   // 0 for no limit, and then recursion is folded
    double min_percent; // negative to show the heaviest branches that fit a few screens
};

// A node of the call tree, and what it adds to a branch.
struct share {
    uint32_t node, row;
    uint64_t total_ns, self_ns, calls;
    uint8_t estimates;
};

struct branch {
    uint32_t row, parent;
    uint32_t first_child, child_count; // heaviest first; those that are shown come first
    size_t depth;
    size_t recursion; // how many levels of recursion it stands for, or 0
    size_t partners;  // how many other rows take part in them
    uint64_t total_ns, self_ns, calls;
    uint8_t estimates;
    bool is_shown;
    bool is_cut;                // it is shown, but its children are not
    ARRAY(struct share) shares; // until it is expanded
};

// Branch 0 is the root.
typedef ARRAY(struct branch) outline;

// Bottom-up, the first level is every row by self time; or, if `focused` is not NULL, the rows
// that it marks, by total time.
void outline_build(outline *branches, const struct profile *profile,
                   const struct outline_options *options, const bool *focused);
void outline_free(outline *branches);
