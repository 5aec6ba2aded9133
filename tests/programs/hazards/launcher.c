// launcher HOW PROGRAM: runs the program with no environment but MINE=1, in one of libc's ways.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(name) (strcmp(how, name) == 0)

static char *words[] = {"child", "an argument", NULL}, *mine[] = {"MINE=1", NULL};

static int become(void *program) {
    return execve(program, words, mine);
}

int main(int argc, char **argv) {
    static char stack[1 << 14], command[4096];
    char *how = argv[1], *program = argv[argc - 1];
    pid_t pid = 0;
    int status = -1;
    snprintf(command, sizeof command, "'%s' 'an argument'", program);
    clearenv();
    setenv("MINE", "1", 1);
    if (IS("execve"))
        become(program);
    if (IS("execv"))
        execv(program, words);
    if (IS("execvp"))
        execvp(program, words);
    if (IS("execvpe"))
        execvpe(program, words, mine);
    if (IS("execl"))
        execl(program, words[0], words[1], NULL);
    if (IS("execlp"))
        execlp(program, words[0], words[1], NULL);
    if (IS("execle"))
        execle(program, words[0], words[1], NULL, mine);
    if (IS("fexecve"))
        fexecve(open(program, O_RDONLY | O_CLOEXEC), words, mine);
    if (IS("syscall"))
        syscall(SYS_execve, program, words, mine);
    if (IS("execveat"))
        syscall(SYS_execveat, open(".", O_PATH | O_CLOEXEC), program, words, mine, 0);
    if (IS("posix_spawn"))
        posix_spawn(&pid, program, NULL, NULL, words, mine);
    if (IS("posix_spawnp"))
        posix_spawnp(&pid, program, NULL, NULL, words, mine);
    if (IS("clone"))
        pid = clone(become, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, program);
    if (IS("vfork") && (pid = vfork()) == 0)
        _exit(execve(program, words, mine));
    if (IS("system"))
        status = system(command);
    if (IS("popen"))
        status = pclose(popen(command, "w"));
    if (pid > 0)
        waitpid(pid, &status, 0);
    return status != 0;
}
