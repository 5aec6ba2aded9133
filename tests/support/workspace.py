"""A folder in which a test builds programs and runs fprof as a user would."""
import json
import os
import subprocess
from pathlib import Path

from support.freezes import without_freezes
from support.profile import Profile

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FPROF_BUILD", ROOT / "build"))
FPROF = BUILD / "bin/fprof"
LIBDIR = next(BUILD.glob("lib*/**/libfprof.a")).parent

# Flags that link the shared runtime, and find fprof.h.
LINKED = [f"-I{BUILD}/include", f"-L{LIBDIR}", f"-Wl,-rpath,{LIBDIR}", "-lfprof"]

COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}


class Workspace:
    def __init__(self, path):
        self.path = path
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("FPROF_", "COLUMNS", "DEBUGINFOD", "CFLAGS"))
        }
        self.env["PATH"] = f"{FPROF.parent}:{self.env['PATH']}"

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, text):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_text(text)
        return self / name

    def _options(self, env, options):
        defaults = {"cwd": self.path, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return {**defaults, "text": True, "env": {**self.env, **(env or {})}, **options}

    def run(self, *command, status=0, env=None, timeout=300, **options):
        """Runs a command to its end. `status` is the one that it must give, or None for any."""
        done = subprocess.run([*map(str, command)], timeout=timeout, **self._options(env, options))
        assert status in (None, done.returncode), f"{command}: {done.returncode}\n{done.stderr}"
        if isinstance(done.stderr, str):
            done.stderr = without_freezes(done.stderr)
        return done

    def start(self, *command, env=None, **options):
        return subprocess.Popen([*map(str, command)], **self._options(env, options))

    def fprof(self, *arguments, **options):
        return self.run(FPROF, *arguments, **options)

    def compile(self, source, *flags, compiler=None, output="program", instrument=True):
        compiler = compiler or COMPILERS[Path(source).suffix]
        instrumenting = ["-finstrument-functions"] if instrument else []
        self.run(compiler, "-g", *instrumenting, source, *flags, "-o", output)
        return self / output

    def record(self, source, *flags, arguments=(), options=(), compiler=None, **run_options):
        """Builds a program, and records it to fprof.out."""
        self.compile(source, *flags, compiler=compiler)
        return self.fprof("record", *options, "--", "./program", *arguments, **run_options)

    def profile(self, *arguments):
        done = self.fprof("convert", "--to", "json", *arguments)
        return Profile(json.loads(done.stdout), done.stderr)
