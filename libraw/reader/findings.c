#include "libraw/reader/findings.h"

enum { DAMAGE_LISTED = 5 };

static void list_damage(struct findings *findings, struct damage damage) {
    if (findings->damage.count < DAMAGE_LISTED)
        ARRAY_PUSH(findings->damage, damage);
}

void findings_add_damage(struct findings *findings, struct damage damage) {
    list_damage(findings, damage);
    findings->damaged_places++;
    findings->damaged_bytes += damage.size;
}

void findings_merge(struct findings *into, const struct findings *from) {
    ARRAY_EACH(damage, from->damage)
        list_damage(into, *damage);
    into->damaged_places += from->damaged_places;
    into->damaged_bytes += from->damaged_bytes;
    into->missing_frames += from->missing_frames;
    into->lacks_run_ending |= from->lacks_run_ending;
    into->lost_events += from->lost_events;
    into->lost_ns += from->lost_ns;
    into->forced_exits += from->forced_exits;
    into->stray_exits += from->stray_exits;
    into->unfinished_calls += from->unfinished_calls;
    into->unfinished_spans += from->unfinished_spans;
    for (size_t i = 0; i < MISUSES; i++)
        into->misuses[i] += from->misuses[i];
}

void findings_free(struct findings *findings) {
    free(findings->damage.items);
    *findings = (struct findings){0};
}
