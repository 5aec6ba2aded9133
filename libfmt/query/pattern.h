// What a user's PATTERN matches, for every option that takes one. It is a glob, or plain text.
#pragma once

#include "libfmt/query/trace.h"

// From worst to best.
enum pattern_match {
    MATCH_NONE,
    MATCH_AT_SCOPE, // what follows a "::", as DBImpl::Write does in leveldb::DBImpl::Write
    MATCH_WHOLE,
};

enum pattern_match pattern_match_names(const char *pattern, const struct names *names);
bool pattern_matches_text(const char *pattern, const char *text);

enum pattern_subject { PATTERN_OF_NAMES, PATTERN_OF_FILES, PATTERN_OF_MODULES };

// The functions that the pattern stands for; the caller frees the items. If it matches no whole
// name, it may be a name as a table shows it, and failing that it matches at a "::".
index_array pattern_find(const struct trace *trace, enum pattern_subject subject,
                         const char *pattern);

// "; did you mean a or b?", or "", for a pattern that finds nothing. The caller frees it.
char *pattern_hint(const struct trace *trace, enum pattern_subject subject, const char *pattern);
