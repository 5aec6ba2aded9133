"""A real interactive shell on a pseudo-terminal, in which a test types and presses Tab."""
import os
import pty
import select

PROMPT = "ready>"
START_OF_LINE = "\x01"

# Each finds fprof's completion by its own rules, given the prefix in XDG_DATA_DIRS.
SHELLS = {
    "bash": (
        ["bash", "--rcfile", ".bashrc", "-i"],
        ".bashrc",
        f"source /usr/share/bash-completion/bash_completion; PS1='{PROMPT}'",
    ),
    "zsh": (
        ["zsh", "-d", "-i"],
        ".zshrc",
        "fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath); autoload compinit; compinit -u -D\n"
        f"bindkey -e; PS1='{PROMPT}'",
    ),
    "fish": (
        ["fish", "-i"],
        ".config/fish/config.fish",
        f"function fish_prompt; echo '{PROMPT}'; end; set fish_autosuggestion_enabled 0",
    ),
}


class Shell:
    def __init__(self, name, work, prefix):
        command, startup_file, startup = SHELLS[name]
        work.write(startup_file, startup + "\n")
        # Without this folder, fish leaves a job behind that reads every man page.
        (work / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
        work.write("tools/echo-words", "#!/bin/sh\nprintf '\\002'; printf '%s\\037' \"$@\"\n")
        (work / "tools/echo-words").chmod(0o755)
        self.terminal, side = pty.openpty()
        self.process = work.start(
            "setsid", "--ctty", "env", "-i", f"HOME={work.path}", "TERM=xterm", "LANG=C.UTF-8",
            f"PATH={prefix}/bin:{work.path}/tools:/usr/bin:/bin", f"XDG_DATA_DIRS={prefix}/share",
            *command, stdin=side, stdout=side, stderr=side)
        os.close(side)
        self.unread = b""
        self._read_past(PROMPT)

    def _read_past(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.terminal], [], [], 120)[0], f"stuck at {self.unread}"
            self.unread += os.read(self.terminal, 1 << 16)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode(errors="replace")

    def type(self, keys):
        """Returns the words that the shell would pass on for the line, and what it displayed."""
        os.write(self.terminal, f"{keys}{START_OF_LINE}echo-words \r".encode())
        screen = self._read_past("\x02")
        return self._read_past(PROMPT).split("\x1f")[:-1], screen

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)
