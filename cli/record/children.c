#include "cli/record/children.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

void children_adopt_orphans(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static bool includes(const pid_array *pids, pid_t pid) {
    ARRAY_EACH(other, *pids)
        if (*other == pid)
            return true;
    return false;
}

// /proc may belong to another pid namespace, whose numbers mean other processes to us.
static bool is_child(pid_t pid) {
    return waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

pid_array children_list(const pid_array *except) {
    pid_array children = {0};
    FILE *list = fopen("/proc/thread-self/children", "re");
    if (!list)
        return children;
    AUTO_FREE char *word = NULL;
    for (size_t capacity = 0; getdelim(&word, &capacity, ' ', list) > 0;) {
        pid_t pid = (pid_t)strtol(word, NULL, 10);
        if (!includes(except, pid) && is_child(pid))
            ARRAY_PUSH(children, pid);
    }
    fclose(list);
    return children;
}

void pid_array_remove(pid_array *pids, pid_t pid) {
    for (size_t i = pids->count; i--;)
        if (pids->items[i] == pid)
            pids->items[i] = pids->items[--pids->count];
}
