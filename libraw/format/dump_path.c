#include "libraw/format/dump_path.h"

#include <sys/utsname.h>

#include "libraw/format/kernel.h"
#include "libraw/format/packer.h"
#include "libraw/format/settings.h"

struct rank rank_of_process(void) {
    static const struct {
        const char *rank, *size;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        struct rank rank = {setting(launchers[i].rank), 0};
        if (rank.number) {
            if (!parse_size(setting(launchers[i].size) ?: "", &rank.job_size))
                rank.job_size = 0;
            return rank;
        }
    }
    return (struct rank){0};
}

void host_name(char *name, size_t capacity) {
    struct utsname names = {0};
    KERNEL(SYS_uname, &names);
    copy_string(name, capacity, names.nodename);
}

// Expands the "{VAR}" at `*at`, and leaves `*at` on its last character.
static const char *expand_variable(struct packer *text, const char **at) {
    const char *close = strchr(*at, '}');
    char name[MAX_LABEL_BYTES + 1];
    if (**at != '{' || !close)
        return "%q needs a variable in braces, as in %q{USER}";
    struct packer packer = packer_over(name, sizeof name);
    pack_bytes(&packer, *at + 1, (size_t)(close - *at - 1));
    const char *value = setting(packer_text(&packer));
    if (!value)
        return "the variable in %q{...} is not set";
    pack_text(text, value);
    *at = close;
    return NULL;
}

const char *dump_path_expand(struct path *path, const char *pattern, const char *directory,
                             uint32_t pid, const char *rank) {
    struct packer text = packer_over(path->text, sizeof path->text);
    if (!*pattern)
        return "the name is empty";
    for (const char *at = pattern; *at; at++) {
        const char *problem = NULL;
        char host[MAX_HOST_BYTES];
        if (*at != '%' || *++at == '%') {
            pack_byte(&text, (uint8_t)*at);
        } else if (*at == 'p') {
            pack_decimal(&text, pid);
            rank = NULL;
        } else if (*at == 'h') {
            host_name(host, sizeof host);
            pack_text(&text, host);
        } else if (*at == 'q') {
            at++;
            problem = expand_variable(&text, &at);
            const char *end = (const char *)text.at;
            if (rank && packer_size(&text) >= strlen(rank) &&
                memcmp(end - strlen(rank), rank, strlen(rank)) == 0)
                rank = NULL;
        } else {
            problem = "a % must start %p, %h, %q{VAR} or %%";
        }
        if (problem)
            return problem;
    }
    if (rank && strncmp(pattern, "/dev/null", sizeof "/dev/null") != 0) {
        pack_text(&text, RANK_SUFFIX);
        pack_text(&text, rank);
    }
    // A variable may hold an absolute path, so this is known only now.
    struct path name = {""}, folder;
    path_join(&name, packer_text(&text), "");
    path_join(path, *name.text == '/' ? "" : path_join(&folder, directory, "/"), name.text);
    return *name.text && *path->text ? NULL : "the name is too long";
}

const char *path_join(struct path *path, const char *first, const char *second) {
    struct packer text = packer_over(path->text, sizeof path->text);
    pack_text(&text, first);
    pack_text(&text, second);
    return packer_text(&text);
}
