"""A stand-in for a Learning Record Store, to try the job against. It keeps nothing on disk."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

statements = {}


class Store(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"statements": list(statements.values())[-1:]})

    def do_POST(self):
        batch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        for statement in batch:
            print("known" if statement["id"] in statements else "new", statement, flush=True)
            statements.setdefault(statement["id"], statement)
        self.answer([statement["id"] for statement in batch])

    def answer(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", 8100), Store).serve_forever()
