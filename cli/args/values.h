// The values of options, as people type them. Each returns false after an error with an example.
#pragma once

#include "cli/args/options.h"

bool value_refuse(struct value value, const char *expected);

bool value_count(struct value value, size_t least, size_t *count);
bool value_percent(struct value value, double *percent);
bool value_size(struct value value, uint64_t *bytes);
bool value_duration(struct value value, uint64_t *ns);
bool value_window(struct value value, struct filter_options *filter);
bool value_overhead(struct value value, double *percent);
bool value_snapshot_rule(struct value value, struct snapshot_rule *rule);
bool value_gate(struct value value, struct gate *gate);

// Gives the index among the option's choices.
bool value_choice(struct value value, size_t *index);
bool value_columns(struct value value, struct ranking_options *ranking);

// "a, b or c". The caller frees it.
char *choices_text(struct choice (*choice)(size_t index));
