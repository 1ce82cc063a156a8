"""What the compiler says about values that a call cannot take."""

import re

import pytest

from consumers import compile_with_pkg_config, write_app

MISTAKES = {
    "writer.put(variable, box, doubles)": "must have the variable's type",
    "writer.put(variable, box, floats.data())": "A pointer has no length",
    "writer.put(variable, slabio::Selection(box), doubles)": "must have the variable's type",
    "writer.put(variable, box, std::list<float>())": "a contiguous range",
    "writer.get(variable, box, floats.data())": "A pointer has no length",
    "reader.get(variable, box, doubles)": "must have the variable's type",
    "batch.add(variable, box, floats.data())": "A pointer has no length",
    "batch.add(variable, box, std::vector<float>(3))": "cannot be a temporary",
}
START = """#include <list>
#include <slabio/slabio.hpp>
extern slabio::Writer writer;
extern slabio::Reader reader;
extern slabio::Batch batch;
extern slabio::Variable<float> variable;
extern slabio::Box box;
extern std::vector<float> floats;
extern std::vector<double> doubles;
void mistakes() {
"""


@pytest.fixture(scope="module")
def messages(prefix, tmp_path_factory):
    """By the line of the call, and all from one run of the compiler."""
    calls = "".join(f"{call};\n" for call in MISTAKES)
    source = write_app(tmp_path_factory.mktemp("mistakes"), "CXX", f"{START}{calls}}}\n")
    said = compile_with_pkg_config(prefix, "CXX", source, "-c", status=None).stderr
    parts = re.split(r"^\S*app\.cpp:(\d+):\d+: error:", said, flags=re.MULTILINE)
    return [(int(line), text) for line, text in zip(parts[1::2], parts[2::2], strict=True)]


@pytest.mark.parametrize(("line", "call"), list(enumerate(MISTAKES, START.count("\n") + 1)))
def test_a_mistake_gets_one_short_message_that_names_it(messages, line, call):
    (message,) = [text for place, text in messages if place == line]
    assert MISTAKES[call] in message
    assert len(message.splitlines()) <= 12, message
