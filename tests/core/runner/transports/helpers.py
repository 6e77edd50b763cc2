"""An adapter around any transport, and small agents for it."""

import meshkit as mk


def adapter(transport, driver, command=()):
    """`transport` makes one. Frames with `say`, bare or as an event's data, become messages."""

    def project(frame):
        match frame:
            case {"say": text, "id": name} | {"data": {"say": text, "id": name}}:
                yield mk.Message(name, text)

    class Hooks:
        @mk.hookimpl
        def meshkit_provider(self):
            return mk.Provider(command=command, version_args=None)

        @mk.hookimpl
        def meshkit_transport(self):
            return transport()

        @mk.hookimpl
        def meshkit_driver(self, launch):
            return driver(launch)

        @mk.hookimpl
        def meshkit_projector(self):
            return project

    return mk.Adapter("far", Hooks())


async def echo(frames, emit):
    async for frame in frames:
        match frame.get("prompt"):
            case "raise":
                raise KeyError("the agent broke")
            case "leave":
                return
            case "wait":
                pass
            case None:
                await emit({"end": "aborted"})
            case text:
                await emit({"say": text, "id": text})
                await emit({"end": "completed"})


async def finished(agent, prompt):
    turn = await agent.send(prompt)
    async for _ in turn:
        pass
    return turn
