"""The output of `convert --to json`, in the shapes that tests compare."""
from collections import Counter


def without_parameters(name):
    return name.split("(")[0]


class Profile:
    def __init__(self, document, warnings):
        self.document = document
        self.functions = document["functions"]
        self.tree = document["tree"]
        self.total_ns = self.tree[0]["total_ns"]
        self.warnings = warnings
        assert self.total_ns == sum(function["self_ns"] for function in self.functions)

    def named(self, name):
        return [f for f in self.functions if name in (f["name"], without_parameters(f["name"]))]

    def function(self, name):
        (function,) = self.named(name)
        return function

    def calls(self):
        """{name: calls}"""
        calls = Counter()
        for function in self.functions:
            calls[without_parameters(function["name"])] += function["calls"]
        return dict(calls)

    def paths(self, figure="calls"):
        """{"main;outer;leaf": the node's figure}"""
        names, figures = {}, Counter()
        for node in self.tree[1:]:
            above = names[node["parent"]] + ";" if node["parent"] else ""
            names[node["id"]] = above + without_parameters(node["name"])
            assert len(names[node["id"]]) < 5000, "the tree runs away"
            figures[names[node["id"]]] += node[figure]
        return dict(figures)

    def edges(self):
        """{(caller, callee): calls}"""
        calls = Counter()
        for node in self.tree[1:]:
            calls[self.tree[node["parent"]]["name"], node["name"]] += node["calls"]
        return dict(calls)
