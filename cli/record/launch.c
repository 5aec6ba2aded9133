#include "cli/record/launch.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/record/descriptors.h"
#include "cli/record/environment.h"
#include "libraw/base/files.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, USUAL_STACK_BYTES = 8 << 20 };

static int status_for(int error) {
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static int refuse_program(const char *program, int error, struct messages *messages) {
    bool is_here = error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0;
    fail(messages, "cannot run %s: %s%s%s", program, strerror(error), is_here ? "; try ./" : "",
         is_here ? program : "");
    return status_for(error);
}

static int error_of_file(const char *path) {
    struct stat status;
    return stat(path, &status) != 0 || access(path, X_OK) != 0 ? errno
           : S_ISDIR(status.st_mode)                           ? EISDIR
                                                               : 0;
}

// What exec will say. A mistyped name must not cost the user an earlier dump.
static int error_of_program(const char *program) {
    if (strchr(program, '/') || !*program)
        return error_of_file(program);
    AUTO_FREE char *folders = copy_text(getenv("PATH") ?: "/bin:/usr/bin");
    int worst = ENOENT;
    for (char *rest = folders, *folder; worst && (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = format_text("%s/%s", *folder ? folder : ".", program);
        int error = error_of_file(path);
        worst = !error || (error == EACCES && access(path, F_OK) == 0) ? error : worst;
    }
    return worst;
}

static const char *name_dump(struct path *dump, const char *pattern, pid_t pid) {
    AUTO_FREE char *directory = getcwd(NULL, 0);
    return dump_path_expand(dump, pattern, directory ?: ".", (uint32_t)pid,
                            rank_of_process().number);
}

__attribute__((noreturn)) static void become_program(int socket, struct request *request,
                                                     const char *runtime) {
    struct path dump;
    if (read(socket, &(char){0}, 1) != 1 || name_dump(&dump, request->output_path, getpid()))
        _exit(STATUS_FAILED);
    environment_prepare(runtime, dump.text);
    ARRAY_PUSH(request->operands, NULL);
    execvp(request->operands.items[0], (char *const *)request->operands.items);
    int error = errno;
    send(socket, &error, sizeof error, MSG_NOSIGNAL);
    _exit(status_for(error));
}

// The limits were chosen for the program. The one on the size of files holds for the dump too.
static void raise_soft_limits(void) {
    const int resources[] = {RLIMIT_AS,     RLIMIT_CPU,   RLIMIT_DATA,
                             RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_STACK};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit = {0};
        getrlimit(resources[i], &limit);
        // An unlimited stack would change the layout of memory, and the size of threads' stacks.
        limit.rlim_cur = resources[i] == RLIMIT_STACK
                             ? MAXIMUM(limit.rlim_cur, MINIMUM(limit.rlim_max, USUAL_STACK_BYTES))
                             : limit.rlim_max;
        setrlimit(resources[i], &limit);
    }
}

int launch_prepare(struct launch *launch, struct request *request) {
    struct messages *messages = &request->messages;
    launch->program = request->operands.items[0];
    const char *problem = name_dump(&launch->dump, request->output_path, getpid());
    if (!problem && strchr(launch->program, '/') &&
        is_same_file(launch->dump.text, launch->program))
        problem = "it is the program itself";
    if (problem)
        return USAGE_ERROR(request, "cannot write %s: %s", request->output_path, problem);
    int sockets[2], error = error_of_program(launch->program);
    if (error)
        return refuse_program(launch->program, error, messages);
    AUTO_FREE char *runtime = environment_find_runtime(messages);
    if (!runtime)
        return STATUS_FAILED;
    if (program_find(&launch->file, launch->program, getenv("PATH")))
        launch->verdict = program_examine(&launch->file, runtime);
    descriptors_fill_streams();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 ||
        (launch->pid = fork()) < 0)
        return refuse_program(launch->program, errno, messages);
    close(sockets[launch->pid ? 1 : 0]);
    if (!launch->pid)
        become_program(sockets[1], request, launch->verdict.rejects_preload ? NULL : runtime);
    launch->socket = sockets[0];
    name_dump(&launch->dump, request->output_path, launch->pid);
    raise_soft_limits();
    descriptors_leave_inherited(launch->dump.text);
    return STATUS_OK;
}

void launch_tell_of_loss(struct launch *launch, struct run_dump *dump) {
    struct notice_facts notice = {NOTICE_NOT_RECORDED, .subject = launch->file.text,
                                  .reason = launch->verdict.obstacle};
    if (!launch->verdict.obstacle && program_hides_own_hooks(&launch->file))
        notice.kind = NOTICE_FOREIGN_HOOKS;
    else if (!launch->verdict.loses_calls)
        return;
    run_dump_append(dump, encode_notice(&dump->encoder, &notice));
}

bool launch_release(struct launch *launch, struct messages *messages) {
    int error = 0;
    if (write(launch->socket, "", 1) == 1 && read(launch->socket, &error, sizeof error) > 0)
        refuse_program(launch->program, error, messages);
    close(launch->socket);
    descriptors_leave_stream(STDIN_FILENO);
    descriptors_leave_stream(STDOUT_FILENO);
    return !error;
}

void launch_cancel(struct launch *launch) {
    close(launch->socket);
    waitpid(launch->pid, NULL, 0);
}
