"""Prints the functions of every fourth module of the standard library, as ast sees them."""

import ast
import itertools
import json
import sysconfig
from pathlib import Path


def functions(source: bytes) -> list[dict[str, object]]:
    starts = [0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
    found: list[dict[str, object]] = []

    def visit(node: ast.AST, scope: list[str], body: list[int], signature: list[int]) -> None:
        if isinstance(node, ast.JoinedStr):
            return  # its positions are wrong before Python 3.12
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            scope, body, signature = [*scope, node.name], [], []
            if not isinstance(node, ast.ClassDef):
                first = min(n.lineno for n in [node, *node.decorator_list])
                found.append({"name": ".".join(scope), "from": starts[first - 1], "to": starts[node.end_lineno or 0],
                              "body": body, "signature": signature})
        elif isinstance(node, ast.Name):
            body.append(starts[node.lineno - 1] + node.col_offset)
        elif isinstance(node, ast.arg):
            signature.append(starts[node.lineno - 1] + node.col_offset)
        for child in ast.iter_child_nodes(node):
            visit(child, scope, body, signature)

    visit(ast.parse(source), [], [], [])
    return found


root = Path(sysconfig.get_path("stdlib"))
left_out = {"site-packages", "dist-packages", "test", "tests"}
paths = sorted(p for p in root.rglob("*.py") if not left_out & set(p.relative_to(root).parts))
print(json.dumps([{"path": str(p), "functions": functions(p.read_bytes())} for p in paths[::4]]))
