import pytest

from meshkit.client import NotFound


def test_a_team_is_built_and_answers(client):
    project = client.projects.create("shop")
    client.projects.update(project.id, templates=[{"id": "t", "name": "demo"}], auto_invite=False)
    session = client.projects.create_session(project.id, "work")
    first = client.members.invite(session.id, "t").member
    second = client.members.add(session.id, "demo", name="bob", settings={"model_id": "b"}).member
    client.members.update(project.id, first.id, name="ada", overrides={"model_id": "@bob go"})
    client.members.set_role(project.id, second.id, "reviewer")
    assert [entry.role for entry in client.members.roster(project.id)] == [
        "contributor",
        "reviewer",
    ]
    assert client.members.get(project.id, first.id).member.display_name == "ada"

    message = client.sessions.post(session.id, "@ada [[model]]", guidance="be brief")
    replies = client.deliveries.replies(session.id, message)
    said = [(reply.producer.agent_display_name, reply.text) for reply in replies]
    assert said == [("ada", "@bob go"), ("bob", "b")]

    found = client.deliveries.fan_out(
        session.id, client.sessions.post(session.id, "@bob [[fail 500]]"), wait=True
    )
    [failed] = client.deliveries.list(session.id, state="failed").deliveries
    assert failed == client.deliveries.get(session.id, failed.id)
    assert failed in found.deliveries
    assert client.deliveries.resolve(session.id, failed.id, "done").state == "consumed"

    client.members.remove(session.id, first.id)
    assert [joined.member.id for joined in client.members.list(session.id)] == [second.id]
    assert client.members.bind(session.id, first.id).binding.last_visible_seq == 1
    client.projects.remove(project.id)


def test_projects_are_listed_moved_and_removed(client):
    older, newer = client.projects.create("older"), client.projects.create("newer")
    client.projects.move(older.id, before=newer.id)
    assert client.projects.list(limit=2).projects == [older, newer]
    session = client.projects.create_session(older.id, "work")
    assert client.projects.sessions(older.id).sessions == [session]
    client.projects.remove(older.id)
    with pytest.raises(NotFound):
        client.projects.get(older.id)
