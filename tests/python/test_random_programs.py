"""Random programs against a plain array: tests/random draws them, runs them and judges what they leave.

A seed stands for a file and the two to four jobs that write it, of which all but the last may be killed.
TEST_EFFORT multiplies the number of seeds. TEST_SEEDS, such as 17 or 100-199, names them; the program of a
single one is printed.
"""

import contextlib
import os
import random
import shutil

import pytest

from programs import BUILD, KILLED, preloading, run

USUAL_SEEDS = 48 if "TEST_EFFORT" in os.environ else 20
# These are killed after a sparse overwrite of rows, of which only some were saved. Few seeds come to that.
RARE_SEEDS = {115, 135}


def seeds():
    first, _, last = os.environ.get("TEST_SEEDS", "").partition("-")
    if first:
        return range(int(first), int(last or first) + 1)
    return sorted(RARE_SEEDS.union(range(USUAL_SEEDS * int(os.environ.get("TEST_EFFORT", "1")))))


def run_and_judge(dice, path, seed, number, is_killed):
    ranks = 1 + (seed + number * dice.randrange(4)) % 4
    arguments = [path, seed, number, ranks, "killed" if is_killed else "whole"]
    env = {}
    if ranks > 2 and dice.random() < 0.3:  # MPICH then takes them for two nodes.
        env["MPIR_CVAR_NUM_CLIQUES"] = "2"
    if is_killed and dice.random() < 0.4:  # This may come before the kill that the program has drawn.
        files, call = dice.choice([("*", 2**9), ("*journal", 2**6)])
        victim = dice.choice([0, dice.randrange(ranks)])
        env |= preloading("kill_at_write", KILL_IN_FILE=f"{path}{files}", KILL_RANK=victim)
        env["KILL_AT_WRITE"] = round(call ** dice.uniform(0.3, 1))
    words = [f"{name}={value}" for name, value in env.items()]
    with path.with_name("log").open("a") as log:
        print("\nmpiexec -n", ranks, "env", *words, "random_program perform", *arguments, file=log)
    launcher_env = {name: env[name] for name in env if name.startswith("MPIR")}
    program = BUILD / "bin" / "random_program"
    run(
        "env",
        *words,
        program,
        "perform",
        *arguments,
        ranks=ranks,
        status=KILLED if is_killed else 0,
        env=launcher_env,
    )
    run(program, "judge", *arguments)


@pytest.mark.parametrize("seed", seeds())
def test_file_holds_what_a_plain_array_does(seed, tmp_path, capsys):
    dice = random.Random(seed)
    path = tmp_path / f"data.{['nc', 'h5', 'cdf5'][seed % 3]}"
    kills = dice.choice(
        [[True], [False], [True, True], [True, True], [False, True], [True, False, True], [False, True, True]]
    )
    try:
        for number, is_killed in enumerate([*kills, False]):
            run_and_judge(dice, path, seed, number, is_killed)
    finally:
        log = path.with_name("log").read_text()
        with capsys.disabled() if len(seeds()) == 1 else contextlib.nullcontext():
            print(log)
    assert "WRONG" not in log  # A rank may find something while another is being killed.
    shutil.rmtree(tmp_path)
