"""Claude Code's frames and records, cut to the fields that matter."""

from uuid import uuid4


def assistant(content, *, message=None, stop="end_turn", usage=None, **fields):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    body = {"id": message or f"msg_{uuid4().hex}", "content": blocks, "stop_reason": stop}
    return {"type": "assistant", "uuid": str(uuid4()), "message": body | {"usage": usage}} | fields


def user(content, **fields):
    return {"type": "user", "uuid": str(uuid4()), "message": {"content": content}} | fields


def tool_use(call, name="Bash", **fields):
    block = {"type": "tool_use", "id": call, "name": name, "input": {}}
    return assistant([block], stop="tool_use", **fields)


def tool_result(call, content="ok", **fields):
    return user([{"type": "tool_result", "tool_use_id": call, "content": content}], **fields)


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, "uuid": str(uuid4())} | fields


def result(text="", **fields):
    return {"type": "result", "subtype": "success", "is_error": False, "result": text} | fields


def stream(kind, **fields):
    return {"type": "stream_event", "event": {"type": kind, **fields}}


def streamed(message, text):
    return [
        stream("message_start", message={"id": message}),
        stream("content_block_start", index=0),
        stream("content_block_delta", index=0, delta={"type": "text_delta", "text": text}),
    ]


def request(key, subtype, **fields):
    return {"type": "control_request", "request_id": key, "request": {"subtype": subtype, **fields}}


def lifecycle(state):
    return {"type": "command_lifecycle", "command_uuid": "PROMPT", "state": state}


ECHO = user("the prompt", uuid="PROMPT", isReplay=True)
