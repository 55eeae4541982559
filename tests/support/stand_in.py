"""A model server on loopback that answers as it is told."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, **choice):
    return {"choices": [{"message": {"role": "assistant", "content": content}, **choice}]}


class StandIn:
    """`answers` are used first, in order; then `routes`, by path. Each is a body, a tuple of
    status, body and headers, or a function from the request's body to either."""

    def __init__(self):
        self.answers, self.requests = [], []
        self.routes = {"/v1/chat/completions": completion("A summary.")}

    def __enter__(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                stand_in.answer(self)

            def do_GET(self):
                stand_in.answer(self)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # clients time out and get killed on purpose
        self.root = f"http://127.0.0.1:{self.server.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for _, body in self.requests]

    def answer(self, handler):
        body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"] or 0)) or "null")
        self.requests.append((handler.headers, body))
        answer = (
            self.answers.pop(0) if self.answers else self.routes.get(handler.path, (404, "", {}))
        )
        answer = answer(body) if callable(answer) else answer
        status, content, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        handler.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(data)
