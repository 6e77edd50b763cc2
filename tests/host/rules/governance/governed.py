"""What the tests of roles and audit share."""

import json


def all_sent(model):
    return json.dumps([request["body"] for request in model.requests])


def is_running(team, member):
    return "termination" not in team.runtime(member).view()["lifecycle"]


def try_launch(team, member):
    return team.api.post(f"{team.path}/members/{member}/launch", json={})
