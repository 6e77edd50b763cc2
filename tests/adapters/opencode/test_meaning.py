import meshkit as mk
from meshkit_adapters._patches import changes_in
from tests.adapters.acp.meaning_checks import MeaningChecks

PATCH = """*** Begin Patch
*** Add File: new
+*** Delete File: only text
*** Update File: src/a\r
*** Move to: ../b
@@
 one
-two
+2
*** Delete File: old
*** End Patch"""


class TestOpenCode(MeaningChecks):
    provider = "opencode"
    model = "offline/other"
    effort = "high"

    def own_turns(self, real, agent):
        # It goes on only once its first line has been seen.
        turn = agent.send("[[run echo first; until test -e seen; do sleep 0.1; done; echo last]]")
        for operation in turn.operations():
            if isinstance(operation, mk.Upsert) and operation.event.text == "first\n":
                (real.cwd / "seen").touch()
        return list(turn)


def test_a_patch_names_each_file_and_both_ends_of_a_move_or_else_none():
    assert changes_in(PATCH) == [
        mk.FileChange.between("new", None, "*** Delete File: only text\n"),
        mk.FileChange.between("src/a", "one\ntwo\n", "one\n2\n", "../b"),
        mk.FileChange("old", "delete"),
    ]
    assert changes_in(PATCH.replace("old", "\ufeff/etc/old")) == []
