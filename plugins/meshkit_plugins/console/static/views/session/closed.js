// Sessions that take no messages from the console.

/** Why a person can't write to it from here, if they can't. @param {Wire["Session"] | undefined} session */
export function closedBecause(session) {
  const transport = session?.origin?.transport ?? "http";
  if (transport !== "http")
    return `This session takes messages only from its ${transport === "acp" ? "editor" : "channel"}`;
  return !!session?.archived && "This session is archived. Reopen it to write";
}
