"""A made-up language model behind an OpenAI-compatible address on loopback."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish="stop"):
    return 200, {"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": finish}]}, {}


def listing(pairs):
    return json.dumps({"mentions": [{"quote": quote, "label": label} for quote, label in pairs]})


class MockChat(ThreadingHTTPServer):
    """It quotes the `known` phrases that a document has, unless a reply is `scripted`. "hang" never comes."""

    def __init__(self, known):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.known, self.scripted, self.requests, self.released = known, [], [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    @property
    def texts(self):
        return [json.loads(request["messages"][-1]["content"])["document"] for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        mock.requests.append(body | {"path": self.path, "authorization": self.headers["Authorization"]})
        pairs = [(quote, label) for quote, label in mock.known.items() if quote in mock.texts[-1]]
        if (reply := mock.scripted.pop(0) if mock.scripted else completion(listing(pairs))) == "hang":
            mock.released.wait()
            return
        with suppress(OSError):
            self.send_response(reply[0])
            for header in reply[2].items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(reply[1]).encode())

    def log_message(self, *_):
        pass
