"""Reads the callgrind format, whether fprof or valgrind wrote it."""
import re
from collections import Counter


class Callgrind:
    def __init__(self, text):
        self.header = dict(re.findall(r"^(\w+): (.*)", text, re.MULTILINE))
        self.calls, self.self_cost = Counter(), Counter()
        names, current, is_call = {}, {}, False
        for line in text.split("\n"):
            if position := re.fullmatch(r"(c?fn)=\((\d+)\)(?: (.*))?", line):
                key, number, name = position.groups()
                current[key] = names.setdefault(number, name)
            elif line.startswith("calls="):
                self.calls[current["fn"], current["cfn"]] += int(line[6:].split()[0])
                is_call = True
            elif re.match(r"[-+*\d]", line):
                self.self_cost[current["fn"]] += 0 if is_call else int(line.split()[1])
                is_call = False
