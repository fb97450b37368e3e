from minutebook_indexing import InMemory, Message
from minutebook_indexing.add.analyse import EMBEDDED_OF_TOOL_OUTPUT


def test_only_the_start_of_each_tool_result_is_embedded():
    dump = "[tool_result] " + "a line of output\n" * 500
    memory = InMemory().add(Message("user", (dump + dump,)))
    assert memory.vector_count == 2 * EMBEDDED_OF_TOOL_OUTPUT < len(memory.columns)
