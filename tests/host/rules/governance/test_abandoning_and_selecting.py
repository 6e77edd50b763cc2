"""Fresh with Abandon or Select, and the brief that the model is then really sent."""

from tests.host.rules.governance.launching import real_providers
from tests.host.rules.governance.working import client_as, join, last_call, latest, refused, write


@real_providers
def test_abandon_keeps_history_and_cancels_no_other_members_work(desk, scripted_model, provider):
    ada, bob, tasks = (
        desk.enrol("ada", provider, scripted_model),
        desk.add("bob"),
        desk.client.tasks,
    )
    mission = desk.client.missions.add(desk.id, "Open the shop")
    dropped, kept, other = (
        tasks.move(tasks.add(desk.id, text, assignee=member, mission=mission.id), "start")
        for text, member in [("Paint the door", ada), ("Sweep the step", ada), ("Brew tea", bob)]
    )
    tasks.add_evidence(dropped, "One coat is on")
    assert write(desk, ada, "coat")["taskId"] == dropped.id

    with refused("CONFLICT", "no unfinished assignment"):
        desk.fresh(ada, work="abandon", tasks=[other.id])
    desk.fresh(ada, work="abandon", tasks=[dropped.id])
    sent = desk.sent_with(scripted_model, ada, "What is left?")
    assert "Sweep the step" in sent
    assert "Open the shop" in sent
    assert "Paint the door" not in sent

    history = tasks.history(desk.id, dropped.id)
    assert (history.task.status, history.task.assignee_id) == ("pending", None)
    assert [(one.member_id, one.end_reason) for one in history.assignments] == [(ada, "abandoned")]
    assert [one.text for one in history.evidence] == ["One coat is on"]
    assert (latest(desk, kept), latest(desk, other)) == (kept, other)
    assert desk.client.missions.list(desk.id) == [mission]
    assert (desk.cwd / "coat").exists()


@real_providers
def test_select_briefs_on_dependencies_and_waits_for_an_authorized_assignment(
    desk, scripted_model, provider
):
    ada, tasks = desk.enrol("ada", provider, scripted_model), desk.client.tasks
    survey = tasks.add(desk.id, "Survey the plot", review=True)
    with client_as(desk, "coordinator") as surveyor:
        survey = surveyor.tasks.move(survey, "finish", evidence="The ground is chalk")
    tasks.accept(survey, "Seen")
    walls = tasks.add(desk.id, "Build the walls")
    tasks.add_evidence(walls, "Bricks may be short")
    roof = tasks.add(desk.id, "Tile the roof", criteria=["Dry"], depends_on=[survey.id, walls.id])
    garden = tasks.add(desk.id, "Dig the garden", assignee=ada)
    desk.client.decisions.add(desk.project, "Use slate")
    with client_as(desk, "contributor") as guest:
        guest.decisions.add(desk.id, "Use thatch")

    desk.fresh(ada, work="select", tasks=[roof.id])
    sent = desk.sent_with(scripted_model, ada, "[[run touch tiles]]")
    assert (
        f"It depends on {walls.id}, pending, and not assigned to you:\\n> Build the walls" in sent
    )
    assert f"set aside until you are asked to start it: {garden.id}" in sent
    assert sent.index("Verified result") < sent.index("chalk") < sent.index("Unverified note")
    assert ("Use slate" in sent, "Use thatch" in sent) == (True, False)
    assert f"needs {walls.id}" in last_call(desk, ada)["reason"]
    assert not (desk.cwd / "tiles").exists()
    assert latest(desk, walls).assignment is None

    tasks.assign(latest(desk, walls), ada)
    assert write(desk, ada, "bricks")["taskId"] == walls.id
    tasks.move(latest(desk, walls), "finish")
    assert write(desk, ada, "tiles")["taskId"] == roof.id
    assert (latest(desk, garden).status, latest(desk, garden).assignee_id) == ("pending", ada)


def test_select_refuses_anothers_task_and_a_dependency_that_the_member_cannot_read(desk):
    ada, bob, tasks = join(desk, "ada"), desk.add("bob"), desk.client.tasks
    other = desk.beside()
    hidden = tasks.add(other.id, "Sign the lease")
    blocked = tasks.add(desk.id, "Move in", depends_on=[hidden.id])
    with refused("NOT_THE_ASSIGNEE"):
        desk.fresh(ada.id, work="select", tasks=[tasks.add(desk.id, "Pack", assignee=bob).id])
    with refused("FORBIDDEN", "can't read"):
        desk.fresh(ada.id, work="select", tasks=[blocked.id])
    with client_as(desk, "coordinator") as undelegated, refused("FORBIDDEN", "to abandon"):
        undelegated.launches.fresh(desk.id, ada.id, work="abandon")
    assert ada.attempt("task_read", taskId=hidden.id).status_code == 404
    assert (desk.live(), latest(desk, blocked)) == ([ada.runtime.id], blocked)

    other.bind(ada.id)
    assert ada.call("task_read", taskId=hidden.id)["task"]["text"] == "Sign the lease"
    desk.fresh(ada.id, work="select", tasks=[blocked.id])
    assert desk.ask(ada.id, "[[say ok]]") == "ok"
    assert "> Sign the lease" in desk.prompts(ada.id)[-1]
