from tests.host.teams import new_project


def staffed_project(api, *names, approvals="all", **fields):
    """A project with a template, of the same id, for each of these demo agents."""
    project = new_project(api, **fields)
    for name in names:
        api.add_agent(name, "demo", {"approvals": approvals})
    templates = [{"id": name, "type": "mesh-agent", "name": name} for name in names]
    api.ok("PATCH", f"/v1/workplace/projects/{project}", {"memberTemplates": templates})
    return project


def sessions_of(api, project):
    return api.ok("GET", f"/v1/projects/{project}/sessions")["sessions"]
