#include "cli/record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libraw/base/files.h"
#include "libraw/config/settings.h"

#define RUNTIME "libfprof.so.1"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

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

static char *find_runtime(struct messages *messages) {
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL) ?: copy_text("");
    AUTO_FREE char *path =
        format_text("%.*s" FPROF_BIN_TO_LIB "/" RUNTIME, (int)(path_name(self) - self), self);
    char *runtime = realpath(path, NULL);
    if (!runtime)
        fail(messages, "cannot find the runtime %s: %s; install fprof again", path,
             strerror(errno));
    return runtime;
}

static void add_to_list(const char *variable, const char *item) {
    const char *old = setting(variable);
    AUTO_FREE char *list = format_text("%s%s%s", old ?: "", old ? ":" : "", item);
    setenv(variable, list, true);
}

static void preload(const char *runtime) {
    // LD_PRELOAD splits at spaces, but LD_LIBRARY_PATH does not. The folder holds only a link to
    // the runtime, so the program finds no library there that it would not have found before.
    AUTO_FREE char *folder = format_text("%.*sfprof", (int)(path_name(runtime) - runtime), runtime);
    if (strchr(runtime, ' '))
        add_to_list("LD_LIBRARY_PATH", folder);
    add_to_list("LD_PRELOAD", strchr(runtime, ' ') ? RUNTIME : runtime);
    add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static void pass_settings(const struct record_options *options, const char *dump) {
    AUTO_FREE char *pattern = allocate_zeroed(2 * strlen(dump) + 1, 1);
    for (size_t from = 0, to = 0; dump[from]; from++)
        for (int copies = dump[from] == '%' ? 2 : 1; copies; copies--)
            pattern[to++] = dump[from];
    char host[MAX_HOST_BYTES];
    host_name(host, sizeof host);
    AUTO_FREE char *run = format_text("%s:%s", host, dump);
    setenv("FPROF_OUT", pattern, true);
    setenv("FPROF_RUN", run, true);
    if (options->is_paused)
        setenv("FPROF_PAUSED", "1", true);
    if (options->max_size)
        setenv("FPROF_MAX_SIZE", format_short("%" PRIu64, options->max_size).text, true);
    if (options->toggle_signal)
        setenv("FPROF_TOGGLE_SIGNAL", format_short("%d", options->toggle_signal).text, true);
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
    pass_settings(&request->record, dump.text);
    preload(runtime);
    ARRAY_PUSH(request->operands, NULL);
    execvp(request->operands.items[0], (char *const *)request->operands.items);
    int error = errno;
    send(socket, &error, sizeof error, MSG_NOSIGNAL);
    _exit(status_for(error));
}

// Makes /dev/null of a standard stream, so that no later descriptor takes its number. To the
// program, it is closed.
static void leave_stream(int fd) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null != fd) {
        dup3(null, fd, O_CLOEXEC);
        close(null);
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
    AUTO_FREE char *runtime = find_runtime(messages);
    if (!runtime)
        return STATUS_FAILED;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            leave_stream(fd);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 ||
        (launch->pid = fork()) < 0)
        return refuse_program(launch->program, errno, messages);
    close(sockets[launch->pid ? 1 : 0]);
    if (!launch->pid)
        become_program(sockets[1], request, runtime);
    launch->socket = sockets[0];
    name_dump(&launch->dump, request->output_path, launch->pid);
    relay_start(&launch->relay, launch->pid);
    return STATUS_OK;
}

bool launch_release(struct launch *launch, struct messages *messages) {
    int error = 0;
    if (write(launch->socket, "", 1) == 1 && read(launch->socket, &error, sizeof error) > 0)
        refuse_program(launch->program, error, messages);
    close(launch->socket);
    // Whoever is at the other end of a pipe must notice when the program closes it.
    leave_stream(STDIN_FILENO);
    leave_stream(STDOUT_FILENO);
    return !error;
}

void launch_cancel(struct launch *launch) {
    close(launch->socket);
    waitpid(launch->pid, NULL, 0);
    relay_stop(&launch->relay);
}

bool launch_wait(struct launch *launch, int *status) {
    relay_next(&launch->relay);
    bool has_ended = waitpid(launch->pid, status, WNOHANG) == launch->pid;
    if (has_ended)
        relay_stop(&launch->relay);
    return has_ended;
}
