#include "libraw/config/dump_path.h"

#include "libraw/config/environment.h"
#include "libraw/config/quantities.h"
#include "libraw/format/packer.h"

static const struct launcher {
    const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {NULL, NULL},
};

// Slurm gives a rank to the batch script itself, which is not one of a step's tasks.
static bool is_batch_script(void) {
    return setting("SLURM_JOB_ID") && !setting("SLURM_STEP_NUM_TASKS") && !setting("SLURM_STEP_ID");
}

struct rank rank_of_process(void) {
    struct rank rank = {0};
    for (const struct launcher *launcher = launchers; launcher->rank && !rank.number; launcher++) {
        if (strcmp(launcher->rank, "SLURM_PROCID") == 0 && is_batch_script())
            continue;
        if ((rank.number = setting(launcher->rank)))
            parse_size(setting(launcher->size) ?: "", &rank.job_size);
    }
    return rank;
}

void job_of_process(char *job, size_t capacity) {
    static const char *const launch_variables[] = {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                                                   "PMI_JOBID", NULL};
    struct rank rank = rank_of_process();
    const char *launch = NULL, *step = "";
    for (const char *const *variable = launch_variables; *variable && !launch; variable++)
        launch = setting(*variable);
    // Under mpirun, a step only starts the launcher's helpers, and perhaps not on every host.
    if (!launch && !setting("PMI_RANK") && !setting("OMPI_COMM_WORLD_RANK") &&
        setting("SLURM_STEP_ID")) {
        launch = setting("SLURM_JOB_ID");
        step = setting("SLURM_STEP_ID");
    }
    struct packer text = packer_over(job, capacity);
    if (rank.number && rank.job_size)
        pack_decimal(&text, rank.job_size);
    if (rank.number && launch) {
        size_t length = strlen(launch), most = capacity / 2; // the end differs most
        pack_text(&text, JOB_SEPARATOR);
        pack_text(&text, launch + (length > most ? length - most : 0));
        pack_text(&text, *step ? "." : "");
        pack_text(&text, step);
    }
    packer_text(&text);
}

static bool is_rank_variable(const char *name) {
    const struct launcher *launcher = launchers;
    while (launcher->rank && strcmp(launcher->rank, name) != 0)
        launcher++;
    return launcher->rank != NULL;
}

// Expands the "{VAR}" at `*at`, and leaves `*at` on its last character. The rank itself makes
// `*rank` needless.
static const char *expand_variable(struct packer *text, const char **at, const char **rank) {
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
    if (is_rank_variable(name))
        *rank = NULL;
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
            problem = expand_variable(&text, &at, &rank);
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

bool dump_is_of_record(void) {
    const char *run = setting("FPROF_RUN") ?: "";
    char host[MAX_HOST_BYTES];
    struct path dump;
    host_name(host, sizeof host);
    size_t length = strlen(host);
    return strncmp(run, host, length) == 0 && run[length] == ':' &&
           !dump_path_expand(&dump, setting("FPROF_OUT") ?: "", ".", 0, NULL) &&
           strcmp(run + length + 1, dump.text) == 0;
}
