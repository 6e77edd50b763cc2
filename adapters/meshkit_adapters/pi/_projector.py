"""Pi's live frames as parts."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

import meshkit as mk
from meshkit_adapters.pi._tools import text_of
from meshkit_adapters.pi._transcript import Transcript

_SILENT_FRAMES = {
    *("response", "agent_start", "agent_end", "agent_settled", "turn_start", "turn_end"),
    *("tool_execution_start", "tool_execution_update", "tool_execution_end", "queue_update"),
    *("session_info_changed", "thinking_level_changed", "compaction_start", "compaction_end"),
    *("auto_retry_end", "summarization_retry_scheduled", "summarization_retry_attempt_start"),
    *("summarization_retry_finished", "bash_execution_update", "extension_ui_request"),
}


class LiveProjector:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._message = "assistant"
        self._thought = "thought"

    def project(self, frame: mk.Json) -> Iterable[mk.Part]:
        if (update := frame.get("assistantMessageEvent")) is None:
            return self._whole(frame)
        kind = update["type"]
        if kind == "text_delta":
            return (mk.Delta(f"{self._message}:{update['contentIndex']}", update["delta"]),)
        if kind == "thinking_delta":
            self._thought = f"{self._message}:{update['contentIndex']}"
            return (mk.Delta(self._thought, update["delta"], "reasoning"),)
        if kind == "toolcall_end" and update["toolCall"].get("id"):
            block = update["toolCall"]
            return (self._transcript.call(block["id"], block.get("name"), block.get("arguments")),)
        if kind in ("text_start", "thinking_start", "toolcall_start"):
            # Pi may hold back a block's end until the whole reply is over. Text does wait for that,
            # since a stream that breaks later takes it back.
            return (mk.Reasoning(self._thought),)
        return ()

    def _whole(self, frame: mk.Json) -> Iterator[mk.Part]:
        transcript = self._transcript
        match frame.get("type"), frame:
            case "message_start", {"message": message}:
                if message.get("role") == "assistant":
                    self._message = transcript.name(message)
            case "message_end", {"message": message}:
                yield from transcript.message(message)
            case "entry_appended", {"entry": entry}:
                yield from transcript.entry(entry)
            case "auto_retry_start", _:
                yield from transcript.retry()
            case "compaction_end", {"result": dict(result)}:
                yield from transcript.compaction(result)
            case "compaction_end", {"errorMessage": str(error)} if not transcript.compacting:
                yield mk.Notice(error, severity="warning")
            case "tool_execution_start", {"parentToolCallId": str(parent), "toolCallId": call}:
                shown = transcript.call(call, frame.get("toolName"), frame.get("args"))
                yield replace(shown, parent=parent)
            case "tool_execution_update", {"toolCallId": call, "partialResult": dict(partial)}:
                yield mk.ToolOutput(call, text_of(partial.get("content")), so_far=True)
            case "tool_execution_end", {"parentToolCallId": str(), "toolCallId": call}:
                result = {**frame["result"], "durationMs": frame.get("durationMs")}
                yield from transcript.result(call, result, failed=frame.get("isError"))
            case "extension_error", _:
                text = f"The extension {frame.get('extensionPath')} failed: {frame.get('error')}"
                yield mk.Notice(text, severity="warning")
            case "extension_ui_request", {"method": "notify", "message": str(text)}:
                level = frame.get("notifyType")
                yield mk.Notice(text, severity=level if level in ("warning", "error") else None)
            case kind, _ if kind not in _SILENT_FRAMES:
                yield mk.Unknown(f"a frame of the type {kind}")
