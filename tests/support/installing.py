"""Installing fprof, and using it as someone who has only what was installed."""
import json

from support.profile import Profile
from support.workspace import BUILD


def install(work, prefix, build=BUILD, **options):
    work.run("cmake", "--install", build, "--prefix", prefix, **options)


def library_folder(prefix):
    return next(prefix.rglob("libfprof.a")).parent


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def recorded_paths(work, fprof, *command):
    work.run(fprof, "record", "--", *command)
    done = work.run(fprof, "convert", "--to", "json")
    return Profile(json.loads(done.stdout), done.stderr).paths()
