"""Usage: mock-forge.py PORT PULLS

Answers the queries that 'gh pr create' makes about example/app, and appends each new pull request
to the file PULLS. It checks no login: nginx does that in front of it.
"""
import http.server
import json
import sys
from typing import Any

REPOSITORY = {"id": "R_1", "name": "app", "owner": {"login": "example"}, "parent": None,
              "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}


def answer(query: str, variables: dict[str, Any]) -> dict[str, Any]:
    if "createPullRequest" in query:
        with open(sys.argv[2], "a", encoding="utf-8") as pulls:
            print(variables["input"]["headRefName"], variables["input"]["title"], file=pulls)
        url = "https://github.com/example/app/pull/1"
        return {"createPullRequest": {"pullRequest": {"id": "P_1", "url": url}}}
    if "pullRequests(" in query:
        return {"repository": {"pullRequests": {"nodes": []}}}
    if "repo_000" in query:
        return {"viewer": {"login": "example"}, "repo_000": REPOSITORY}
    return {"repository": REPOSITORY}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        data = answer(request["query"], request.get("variables") or {})
        self.wfile.write(json.dumps({"data": data}).encode())


server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print("ready", flush=True)
server.serve_forever()
