"""Links, cookies and the policy, over plain HTTP."""

import re
import time

import httpx

from meshkit_plugins.console import _sign_in
from tests.host.hosting import in_thread
from tests.plugins.console.browsing import link_to


def exchange(api, link):
    code = link.rpartition("/")[2]
    return httpx.post(f"{api.url}/v1/console/sign-in", json={"code": code}, verify=False)


def halves(api, **fields):
    """The headers of a browser that has signed in."""
    reply = exchange(api, link_to(api, **fields))
    cookie = reply.headers["set-cookie"].partition(";")[0]
    return {"cookie": cookie, "x-csrf-token": reply.json()["token"]}


def status(api, headers, method="GET", path="/v1/sessions", body=None):
    reply = httpx.request(method, api.url + path, headers=headers, json=body, verify=False)
    return reply.status_code


def test_a_link_works_once_and_becomes_a_cookie_that_no_script_or_other_site_gets(api):
    link = link_to(api)
    attributes = set(exchange(api, link).headers["set-cookie"].split("; "))
    assert attributes >= {"HttpOnly", "SameSite=strict"}
    assert exchange(api, link).status_code == 401
    for code in ("made-up", "", "x" * 201, "\0"):
        assert exchange(api, code).status_code in (400, 401)


def test_a_request_needs_both_halves_of_one_sign_in_and_our_own_origin(api):
    ours, other = halves(api), halves(api)
    assert status(api, ours) == 200
    for name in ours:
        assert status(api, {name: ours[name]}) == 401
        assert status(api, ours | {name: other[name]}) == 401
    foreign = ours | {"origin": "http://localhost:1"}
    assert status(api, foreign, "POST", body={"title": "forged"}) == 403
    assert api.ok("GET", "/v1/sessions")["sessions"] == []


def test_links_and_sign_ins_expire(api, monkeypatch):
    link, browser, began = link_to(api), halves(api), time.time()

    class Later:
        seconds = _sign_in.LINK_SECONDS + 1
        time = staticmethod(lambda: began + Later.seconds)

    monkeypatch.setattr(_sign_in, "time", Later)
    assert (exchange(api, link).status_code, status(api, browser)) == (401, 200)
    Later.seconds = _sign_in.SIGN_IN_SECONDS + 1
    assert status(api, browser) == 401


def test_signing_out_ends_one_browser_and_revoking_ends_all(api):
    leaving, staying, unused = halves(api), halves(api), link_to(api)
    assert status(api, leaving, "DELETE", "/v1/console/sign-in") == 204
    assert (status(api, leaving), status(api, staying)) == (401, 200)
    assert api.ok("DELETE", "/v1/console/sign-ins") == {"browsers": 1}
    assert (status(api, staying), exchange(api, unused).status_code) == (401, 401)


def test_links_and_sign_ins_outlast_the_host(home):
    with in_thread(home) as api:
        link, browser, port = link_to(api), halves(api), httpx.URL(api.url).port
    with in_thread(home, port=port) as api:
        assert (exchange(api, link).status_code, status(api, browser)) == (200, 200)


def test_a_new_operators_token_ends_every_link_and_sign_in(home):
    with in_thread(home) as api:
        link, browser, port = link_to(api), halves(api), httpx.URL(api.url).port
    (home / "operator.token").unlink()
    with in_thread(home, port=port) as api:
        assert (exchange(api, link).status_code, status(api, browser)) == (401, 401)
        assert status(api, halves(api)) == 200


def test_an_observer_is_refused_on_every_route_that_changes_something(api):
    observer, refused = halves(api, observer=True), set()
    harmless = {"/v1/console/format", "/v1/console/screen", "/v1/console/sign-in", "/v1/acp/token"}
    for path, operations in api.ok("GET", "/openapi.json")["paths"].items():
        for method in operations.keys() - {"get"}:
            if path not in harmless and "x-permission" in operations[method]:
                filled = re.sub(r"{\w+}", "x", path)
                assert status(api, observer, method, filled, {}) in (401, 403), (method, path)
                refused.add(path)
    assert {"/v1/console/links", "/v1/sessions/{session_id}/messages"} <= refused
    assert status(api, observer) == 200


def test_the_pages_come_under_a_strict_policy_and_are_cached_by_their_content(api):
    page = httpx.get(api.url, follow_redirects=True, verify=False)
    policy = page.headers["content-security-policy"]
    assert page.url.path == "/console/"
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert not re.search(r"unsafe|\*|https?:", policy)
    assert status(api, {"if-none-match": page.headers["etag"]}, path="/console/") == 304
    for name in ("_sign_in.py", "..%2F_sign_in.py", "%2Fetc%2Fhostname", "views"):
        assert status(api, {}, path=f"/console/{name}") == 404
