from minutebook_indexing import Message
from minutebook_indexing.add.analyse import EMBEDDED_OF_TOOL_OUTPUT, analyse
from minutebook_indexing.add.recipe import recipe_of


def test_only_the_start_of_each_tool_result_is_embedded():
    dump = "[tool_result] " + "a line of output\n" * 500
    entries = analyse(b"write", "session", [Message("user", (dump + dump,))], []).entries
    assert sum(entry.wants_vector for entry in entries) == 2 * EMBEDDED_OF_TOOL_OUTPUT < len(entries)


def test_the_rules_are_those_that_stored_indexes_were_built_with():
    """If you changed the analyser or passages on purpose, renew this. Stored data then needs `minutebook reindex`."""
    assert recipe_of(None)["analyser and passage rules"] == "1-3d4c16a79c9f"
