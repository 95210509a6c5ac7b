"""What a parser's source says: which of its lines can run, and which words it looks for."""

import ast
from pathlib import Path


def _nodes(path):
    return ast.walk(ast.parse(Path(path).read_text()))


def lines(path):
    """Where each statement in a function starts. A docstring or a declaration never runs."""
    functions = (node for node in _nodes(path) if isinstance(node, ast.FunctionDef))
    return sorted(
        {
            node.lineno
            for function in functions
            for statement in function.body[ast.get_docstring(function) is not None :]
            for node in ast.walk(statement)
            if isinstance(node, ast.stmt)
            and not isinstance(node, ast.Nonlocal)
            and not (isinstance(node, ast.AnnAssign) and node.value is None)
        }
    )


def words(path):
    """Its short constants and its models' fields, for the fuzzer to insert."""
    for node in _nodes(path):
        value = node.value if isinstance(node, ast.Constant) else None
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            value = node.target.id
        if isinstance(value, str):
            value = value.encode(errors="replace")
        if isinstance(value, bytes) and 2 <= len(value) <= 24:
            yield value
