"""The figures of docs/performance.md, each beside its target. scripts/bench runs this.

A section is a file in sections/ with a function measure(lab). One that sets IS_LONG runs only when
it is named.
"""
import argparse
import importlib
import shutil
import time
from pathlib import Path

from lab import Lab


def remove_data() -> None:
    """Programs and their sources stay for the next run."""
    for path in list(Path().iterdir()):
        if path.is_dir():
            shutil.rmtree(path)
        elif path.suffix not in (".c", ".cpp", ".recipe") and not Path(f"{path}.recipe").exists():
            path.unlink()


def main() -> None:
    files = sorted((Path(__file__).parent / "sections").glob("*.py"))
    sections = {file.stem: importlib.import_module(f"sections.{file.stem}") for file in files}
    summaries = [f"  {name:10} {str(section.__doc__).splitlines()[0]}"
                 for name, section in sections.items()]
    parser = argparse.ArgumentParser(
        prog="scripts/bench", epilog="\n".join(["sections:", *summaries]),
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5, help="how often to time a command")
    parser.add_argument("sections", nargs="*", metavar="SECTION")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no section {', '.join(unknown)}: use {', '.join(sections)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    usual = [name for name, section in sections.items() if not getattr(section, "IS_LONG", False)]
    lab = Lab(arguments.build.resolve(), arguments.rounds)
    for name in arguments.sections or usual:
        print(f"\n{name}", flush=True)
        start = time.monotonic()
        sections[name].measure(lab)
        remove_data()
        print(f"({time.monotonic() - start:.0f} s)")


if __name__ == "__main__":
    main()
