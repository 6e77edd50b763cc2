from tests.adapters.acp.fakes import connect, run, say, texts, think


def test_a_retried_reply_replaces_the_text_that_broke_off(tmp_path):
    retry = think("_[Stream interrupted]_") | {"_meta": {"retry": True}}
    with connect(tmp_path, provider="gemini") as agent:
        events = run(agent, say("Hel"), retry, say("Hel", _meta={"reset": True}), say("lo"))
    assert (texts(events), texts(events, "reasoning")) == (["Hello"], [])
    assert [event.diagnostic.severity for event in events if event.diagnostic] == ["warning"]
