"""A command on a terminal of tmux, in which a test presses keys and reads the screen."""
import os
import re
import shlex
import time

PATIENCE_SECONDS = 60


class Terminal:
    """Has a server of its own, whose socket is in the workspace."""

    def __init__(self, work, script, width=120, height=30):
        self.work = work
        work.write("tmux.conf", "set -g status off\nset -s escape-time 0\n"
                                "set -g default-terminal screen\n")
        env = ["env", "-i", f"PATH={work.env['PATH']}", "TERM=screen", "LC_ALL=C.UTF-8"]
        self.tmux("-f", "tmux.conf", "new-session", "-d", "-x", width, "-y", height,
                  shlex.join([*env, "sh", "-c", f"{script}\necho ended with $?; read line"]))

    def tmux(self, *arguments, **options):
        # A relative path, since that of a socket has to be short.
        return self.work.run("tmux", "-u", "-S", "tmux.socket", *arguments,
                             env={"TMUX": "", "LC_ALL": "C.UTF-8"}, **options).stdout

    def close(self):
        self.tmux("kill-server", status=None)
        os.unlink(self.work / "tmux.socket")

    def press(self, *keys):
        self.tmux("send-keys", "--", *keys)
        return self

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def property(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def lines(self, *options):
        return self.tmux("capture-pane", "-p", *options).splitlines()

    def cursor_line(self):
        """The first line in reverse video, or ""."""
        reversed_lines = (line for line in self.lines("-e") if re.search(r"\x1b\[(\d;)*7m", line))
        return re.sub(r"\x1b\[[\d;]*m|[\x0e\x0f]", "", next(reversed_lines, "")).rstrip()

    def until(self, condition):
        """Returns the first screen whose lines meet the condition, once it has stopped changing."""
        deadline, last = time.monotonic() + PATIENCE_SECONDS, None
        while (lines := self.lines()) != last or not condition(lines):
            assert time.monotonic() < deadline, "\n".join(["it never happened:", *lines])
            last = lines
            time.sleep(0.01)
        return lines

    def shows(self, pattern):
        return self.until(lambda lines: re.search(pattern, "\n".join(lines), re.M))

    def is_on(self, pattern):
        return self.until(lambda _: re.search(pattern, self.cursor_line()))
