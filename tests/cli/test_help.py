import json
import re
import shlex

import pytest

import kernproof as kp
from kernproof.cli import main
from kernproof.cli.app import COMMANDS

FILES = {
    "kernels.py": "def cauchy(x, z):\n    return 1 / (1 + ((x - z) ** 2).sum())\n",
    "claims.jsonl": '{"formula": "x*z"}\n',
    "matrix.csv": "2,1\n1,2\n",
    "points.csv": "0.5,1\n2,0.25\n1,3\n",
    "lines.txt": "cat\ncart\n",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_is_plain_and_its_examples_work(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in {**FILES, "certificate.json": json.dumps(kp.check("x*z").to_dict())}.items():
        (tmp_path / name).write_text(text)
    assert main([command, "--help"]) == 0
    text = capsys.readouterr().out
    assert not re.findall(r"\{[A-Z]|<(?:str|int|float)|default: \(", text)
    examples = re.findall(r"^ +kernproof (.*)", text.partition("For example:")[2], re.MULTILINE)
    assert {main(shlex.split(each)) for each in examples} == {0}
