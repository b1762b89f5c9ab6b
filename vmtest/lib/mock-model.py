#!/usr/bin/python3
"""Usage: mock-model.py PORT DIRECTORY [CERTIFICATE KEY]

Plays the model behind Anthropic's, OpenAI's and Google's streaming APIs, on
loopback. It has the agent run each line of DIRECTORY/commands in its shell
tool, as calls call_0, call_1 and so on, and then says MOCK-FINISHED and
their number. A line such as {"read": {"path": "a"}} calls another tool.

DIRECTORY/ready appears once it listens. DIRECTORY/told.json is the last
request of the turn, and DIRECTORY/headers has that request's headers.
With a certificate it speaks TLS, on every address.
"""
import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple, Optional
from uuid import uuid4

Json = dict[str, Any]


class Call(NamedTuple):
    id: str
    tool: str
    arguments: Json


def last_word() -> str:
    return f"MOCK-FINISHED {len(read_commands())}"


def read_commands() -> list[str]:
    return (directory / "commands").read_text().splitlines()


def anthropic(call: Optional[Call]) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": last_word()}
    if call:
        block = {"type": "tool_use", "id": call.id, "name": call.tool,
                 "input": {}}
        delta = {"type": "input_json_delta",
                 "partial_json": json.dumps(call.arguments)}
    yield {"type": "message_start", "message": {
        "id": f"msg_{uuid4().hex}", "type": "message",
        "role": "assistant", "model": "mock", "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "usage": usage,
           "delta": {"stop_reason": "tool_use" if call else "end_turn"}}
    yield {"type": "message_stop"}


def openai_responses(call: Optional[Call]) -> Iterator[Json]:
    item: Json = {"type": "message", "role": "assistant",
                  "id": f"msg_{uuid4().hex}",
                  "content": [{"type": "output_text", "text": last_word()}]}
    if call:
        item = {"type": "function_call", "call_id": call.id,
                "name": call.tool, "arguments": json.dumps(call.arguments)}
    yield {"type": "response.created", "response": {"id": "response"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "response"}}


def openai_chat(call: Optional[Call]) -> Iterator[Json]:
    chunk = {"id": f"chat_{uuid4().hex}", "object": "chat.completion.chunk",
             "created": 1, "model": "mock"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    delta: Json = {"role": "assistant", "content": last_word()}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        delta = {"role": "assistant", "tool_calls": [{
            "index": 0, "id": call.id, "type": "function",
            "function": function}]}
    yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    yield {**chunk, "usage": usage, "choices": [{
        "index": 0, "delta": {},
        "finish_reason": "tool_calls" if call else "stop"}]}


def google(call: Optional[Call]) -> Iterator[Json]:
    part: Json = {"text": last_word()}
    if call:
        part = {"functionCall": {"id": call.id, "name": call.tool,
                                 "args": call.arguments}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]},
                           "finishReason": "STOP"}]}


# By a part of the request's path.
APIS: dict[str, Callable[[Optional[Call]], Iterator[Json]]] = {
    "/messages": anthropic,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": google,
}
# The arguments with which each agent's shell tool runs a command.
SHELL_TOOLS: dict[str, Callable[[str], Json]] = {
    "Bash": lambda line: {"command": line, "description": "a step"},
    "bash": lambda line: {"command": line, "description": "a step"},
    "exec_command": lambda line: {"cmd": line, "yield_time_ms": 30000},
    "run_commands": lambda line: {"commands": [line]},
    "run_shell_command": lambda line: {"command": line},
}


def objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def is_result(item: Json) -> bool:
    return ("functionResponse" in item or item.get("role") == "tool" or
            item.get("type") in ("tool_result", "function_call_output"))


class Handler(BaseHTTPRequestHandler):
    def next_call(self, request: Json) -> Optional[Call]:
        """Agents also ask for titles and the like, and offer no tool then."""
        offered = [item.get("name") for item in objects(request.get("tools"))]
        tool = next((name for name in SHELL_TOOLS if name in offered), None)
        if not tool:
            return None
        (directory / "told.json").write_text(json.dumps(request))
        (directory / "headers").write_text(str(self.headers))
        commands = read_commands()
        step = sum(map(is_result, objects(request)))
        if step >= len(commands):
            return None
        line = commands[step]
        if line.startswith('{"'):
            return Call(f"call_{step}", *json.loads(line).popitem())
        return Call(f"call_{step}", tool, SHELL_TOOLS[tool](line))

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = next((APIS[part] for part in APIS if part in self.path), None)
        if not api or "count_tokens" in self.path:
            self.send_error(404)
            return
        call = self.next_call(json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(call):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if api is openai_chat:
            self.wfile.write(b"data: [DONE]\n\n")


directory = Path(sys.argv[2])
address = "0.0.0.0" if sys.argv[3:] else "127.0.0.1"
server = ThreadingHTTPServer((address, int(sys.argv[1])), Handler)
if sys.argv[3:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[3], sys.argv[4])
    server.socket = context.wrap_socket(server.socket, server_side=True,
                                        do_handshake_on_connect=False)
(directory / "ready").touch()
server.serve_forever()
