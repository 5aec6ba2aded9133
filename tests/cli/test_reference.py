"""Help, completions and man pages agree with the parser, and with fprof.h."""
import re

import pytest

from support.workspace import LINKED, ROOT

COMMANDS = """flags record ctl top tree browse slowest stacks replay diff info convert view
    symbolize""".split()
OPTION = r"--[a-z][a-z-]*"
OPTION_ROW = r"""^ +\{"([a-z-]+)", (?:0|'\w'),"""


def rendered(work, page):
    done = work.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=500n",
                    ROOT / "docs/man" / page)
    assert done.stderr == ""
    return done.stdout


@pytest.fixture(scope="module")
def sections(module_work):
    """{a heading of fprof(1): its text}"""
    parts = re.split(r"^(?:   )?(\S.*)\n", rendered(module_work, "fprof.1"), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def manual_for(sections, command):
    return "".join(
        text for heading, text in sections.items()
        if heading in (command, "For all commands")
        or heading.startswith("For ") and command in re.findall(r"\w+", heading))


def declared(text):
    """{option: (its letter, whether it takes a value)} for the lines that start with an option."""
    found = re.findall(rf"^ {{2,7}}(?:(-\w), )?({OPTION})( \S)?", text, re.M)
    return {option: (letter, bool(value)) for letter, option, value in found}


def offered(work, *words):
    lines = work.fprof("__complete", len(words), *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines[3:]] if lines[0] == "words" else []


def accepted(work, command, sections):
    """Asks the parser about every option that its table or the manual has for any command."""
    table = re.findall(OPTION_ROW, (ROOT / "cli/args/options.c").read_text(), re.M)
    assert {"output", "focus", "help"} <= set(table), "the table's layout has changed"
    options = {}
    for option in {f"--{name}" for name in table} | set(declared("".join(sections.values()))):
        complaint = work.fprof(command, option, "--help", status=None).stderr
        if "has no option" not in complaint:
            options[option] = "needs a value" in complaint
    return options


def test_commands_agree(work, sections):
    complaint = work.fprof("xyzzy", status=2).stderr
    assert re.findall(r"\w+", complaint.split(" use ")[1].replace(" or ", " ")) == COMMANDS
    assert re.findall(r"^  (\w+)  +[A-Z]", work.fprof().stdout, re.M) == COMMANDS
    assert offered(work, "") == [*COMMANDS, "help"]
    assert [heading for heading in sections if heading.islower()] == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_options_agree(work, sections, command):
    options = accepted(work, command, sections)
    assert "--help" in options
    assert set(offered(work, command, "--")) == set(options)

    own, shared = work.fprof(command, "--help").stdout, work.fprof("help", "options").stdout
    assert set(re.findall(OPTION, own)) == set(options)
    in_help = {**declared(shared), **declared(own)}
    in_manual = declared(manual_for(sections, command))
    assert in_manual == {option: in_help[option] for option in options}
    assert {option: has_value for option, (_, has_value) in in_manual.items()} == options


@pytest.mark.parametrize("command, option, section", [
    ("record", "--clock", "record"),
    ("record", "--toggle-signal", "record"),
    ("top", "--sort", "COLUMNS"),
    ("top", "--by", "top"),
    ("top", "--names", "For top, tree, browse, slowest, stacks, replay, diff, convert and view"),
    ("diff", "--sort", "diff"),
    ("convert", "--to", "FORMATS"),
])
def test_choices_agree(work, sections, command, option, section):
    complaint = work.fprof(command, option, "xyzzy", status=2).stderr
    choices = re.split(", | or ", re.search(r"takes (.*), not", complaint)[1])
    assert offered(work, command, option, "") == choices
    for choice in choices:
        work.fprof(command, option, choice, "--help")
    text = sections[section]
    if section.isupper():
        tags = re.findall(r"^ {7}([a-z][\w%, ]*?)(?:  | [A-Z]|$)", text, re.M)
        assert ", ".join(tags).split(", ") == choices
    else:
        assert set(choices) <= set(re.findall(r"\w+", text.split(option)[1].split("\n\n")[0]))


def test_the_manual_has_every_variable(sections):
    sources = "".join(
        path.read_text() for top in ("cli", "libraw") for path in (ROOT / top).rglob("*.c"))
    assert (set(re.findall(r'"(FPROF_[A-Z_]+)"', sources))
            == set(re.findall(r"FPROF_\w+", sections["ENVIRONMENT"])))


@pytest.mark.parametrize(
    "words", [[], ["help", "options"], *([command, "--help"] for command in COMMANDS)], ids=str)
def test_help_fits_a_screen_and_has_an_example_that_parses(work, words):
    done = work.fprof(*words)
    lines = done.stdout.splitlines()
    assert done.stderr == "" and len(lines) < 24 and max(map(len, lines)) <= 80
    example = re.search(r"^Example:[\s\S]*?((?:gcc|fprof) [^|\n]*)", done.stdout, re.M)[1]
    (work / "board/rootfs").mkdir(parents=True)
    done = work.run("sh", "-c", example, status=None, env={"HOME": work.path})
    lack = "terminal" if words == ["browse", "--help"] else "No such file"
    assert lack in done.stderr and done.returncode in (1, 127)


def test_the_api_page_has_the_whole_header(work):
    def prototypes(text):
        found = re.findall(r"\b(?:void|bool|struct fprof_arg) fprof_\w*[a-z]\([^)]*\)", text)
        return {" ".join(prototype.split()) for prototype in found}

    def constants(text):
        """Less the header's guard, and a variable of the environment."""
        return set(re.findall(r"\bFPROF_\w*[A-Z]\b", text)) - {"FPROF_H", "FPROF_KEEP_LAST"}

    page = rendered(work, "fprof.3")
    header = re.sub(r"/\*.*?\*/", "", (ROOT / "libraw/runtime/fprof.h").read_text(), flags=re.S)
    assert "void fprof_start(void)" in prototypes(page)
    assert prototypes(page) == prototypes(header)
    assert constants(page) == constants(header)
    limits = re.findall(r"#define (FPROF_\w+) (\d+)", header)
    assert re.findall(r"(FPROF_\w+) \((\d+)\)", page) == limits


def test_the_example_of_the_api_page_runs(work):
    example = rendered(work, "fprof.3").split("\nEXAMPLES\n")[1].split("SEE ALSO")[0]
    work.record(work.write("example.c", example), *LINKED)
    assert work.profile().paths() == {"main": 1, "main;request": 3}
