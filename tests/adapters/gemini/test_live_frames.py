from tests.adapters.acp.fakes import WITH_PLUGIN, connect, run, say, texts, think


def test_a_retried_reply_replaces_the_text_that_broke_off(tmp_path):
    retry = think("_[Stream interrupted]_") | {"_meta": {"retry": True}}
    with connect(tmp_path, WITH_PLUGIN, provider="gemini") as agent:
        events = run(agent, say("Hel"), retry, say("Hel", _meta={"reset": True}), say("lo"))
    assert (texts(events), texts(events, "reasoning")) == (["Hello"], [])
    assert [event.diagnostic.severity for event in events if event.diagnostic] == ["warning"]


def test_a_change_of_mode_is_a_notice(tmp_path):
    with connect(tmp_path, WITH_PLUGIN, provider="gemini") as agent:
        events = run(agent, say("[MODE_UPDATE] plan"))
    assert (texts(events), [event.mode for event in events if event.mode]) == ([], ["plan"])
